import { type ErrorKind, LanegateError, messageOf } from "@lanegate/core";

/** The system's errors that a user mends by giving another path. */
const PATH_MISTAKES: Record<string, string> = {
  ENOENT: "no such file or folder",
  ENOTDIR: "a file stands where a folder is needed",
  EEXIST: "a file of that name is in the way",
  EISDIR: "it is a folder, not a file",
  EACCES: "permission denied",
  EROFS: "its file system is read-only",
  ENAMETOOLONG: "the name is too long",
  ELOOP: "its links go round in a circle",
};

/** Anything thrown, as the command reports it. Only a fault of Lanegate's own keeps its stack. */
export function describeFailure(error: unknown): { kind: ErrorKind; code: string; message: string } {
  if (error instanceof LanegateError) return { kind: error.kind, code: error.code, message: error.message };
  if (error instanceof Error && "syscall" in error && "code" in error) {
    const code = String(error.code);
    const mistake = PATH_MISTAKES[code];
    if (mistake === undefined) return { kind: "unavailable", code, message: error.message };
    // A rename starts from a temporary name, which means nothing to the user.
    const path: unknown = Reflect.get(error, "dest") ?? Reflect.get(error, "path");
    return { kind: "input", code, message: path === undefined ? error.message : `cannot use ${path}: ${mistake}` };
  }
  const detail = error instanceof Error ? error.stack : undefined;
  return { kind: "unavailable", code: "internal", message: `internal error: ${detail ?? messageOf(error)}` };
}
