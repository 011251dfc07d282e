export { type GuardedProcess, type ProcessExit, spawnGuarded } from "./guarded-process.js";
export { sha256, sha256File } from "./hash.js";
export { withoutHomes } from "./home.js";
export { findProgram, userDir } from "./programs.js";
export { errorCodeOf, expandHome, readDocument, readText, resolveUserPath, unreadableFile } from "./read.js";
export { type ProgramResult, type RunOptions, runProgram } from "./run-program.js";
export { syncDirectory, writeFileDurably } from "./write.js";
