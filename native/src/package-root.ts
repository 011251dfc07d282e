import { fileURLToPath } from "node:url";

/** This file lies one folder down both as source and in the flat build. */
export const PACKAGE_ROOT = fileURLToPath(new URL("..", import.meta.url));
