import { afterAll, beforeAll, vi } from "vitest";
import { scratchDir } from "./scratch.js";

/** Gives a test file a ledger and card locks of its own. */
export function useOwnState(): void {
  beforeAll(() => void vi.stubEnv("XDG_STATE_HOME", scratchDir()));
  afterAll(() => void vi.unstubAllEnvs());
}
