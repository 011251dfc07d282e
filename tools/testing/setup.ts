// Runs before each test file, even where their imports are shared.
import { afterAll } from "vitest";
import { removeScratchDirs } from "./scratch.js";

afterAll(removeScratchDirs);
