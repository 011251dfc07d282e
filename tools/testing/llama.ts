import { join } from "node:path";
import { type DemoModelOptions, writeDemoModel } from "@lanegate/demo-model";
import { findProgram } from "@lanegate/host";
import { describeNeeding } from "./needs.js";
import { scratchDir } from "./scratch.js";

export function describeWithLlama(name: string, suite: () => void): void {
  describeNeeding("llama-server", findProgram("llama-server") !== null, name, suite);
}

/** The path of a fresh demo model, removed after the test file. */
export async function demoModel(options: DemoModelOptions = {}): Promise<string> {
  const path = join(scratchDir(), "demo.gguf");
  await writeDemoModel(path, options);
  return path;
}

/** One thread, since llama-server's threads spin and starve the other tests. Later flags override earlier ones. */
export function llamaCommand(model: string, port: number | string, ...flags: string[]): string[] {
  const quiet = ["--threads", "1", "--threads-http", "4", "--poll", "0", "--no-webui", "--offline"];
  return ["llama-server", "--model", model, "--port", String(port), "--ctx-size", "2048", ...quiet, ...flags];
}
