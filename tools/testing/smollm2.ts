import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findProgram } from "@lanegate/host";
import { describeNeeding } from "./needs.js";

const folder = process.env.LANEGATE_TEST_MODELS ?? join(homedir(), ".cache/lanegate-ci/smollm2");

/** SmolLM2-135M-Instruct, as `.ci/programs.sh` writes it. */
export const SMOLLM2 = { f16: join(folder, "f16.gguf"), q4_0: join(folder, "q4_0.gguf") };

export function describeWithSmolLm2(name: string, suite: () => void, server = "llama-server"): void {
  describeNeeding(`${server} and SmolLM2`, findProgram(server) !== null && existsSync(SMOLLM2.q4_0), name, suite);
}
