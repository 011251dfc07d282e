#!/usr/bin/env node
import { CommanderError } from "commander";
import { createProgram } from "./program.js";
import { EXIT_CODES } from "./terminal/exit-codes.js";

// A closed pipe or a lost terminal must not end a run before it has written its record.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.input;
  if (error.exitCode !== 0 && process.argv.includes("--json")) {
    const message = error.message.replace(/^error: /, "");
    process.stdout.write(`${JSON.stringify({ error: { kind: "input", code: "usage", message } }, null, 2)}\n`);
  }
}
