import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseJson } from "@lanegate/core";
import { readText } from "@lanegate/host";
import { LocalMaxxingError } from "../errors.js";
import { isRecord } from "../payload/schema.js";

/** The key, from where the official client looks for it, and then from where other tools do. */
export async function findApiKey(env: NodeJS.ProcessEnv = process.env): Promise<string> {
  // The official client ignores XDG_CONFIG_HOME.
  const dir = join(env.HOME || homedir(), ".config", "localmaxxing");
  const [config, plain] = [join(dir, "config.json"), join(dir, "api_key")];
  const places: [string, () => Promise<unknown> | unknown][] = [
    ["LMX_API_KEY", () => env.LMX_API_KEY],
    [config, () => existsSync(config) && keyInConfig(config)],
    [plain, () => existsSync(plain) && readText(plain)],
    ["LOCALMAXXING_API_KEY", () => env.LOCALMAXXING_API_KEY],
  ];
  for (const [place, look] of places) {
    const found = await look();
    const key = typeof found === "string" ? found.trim() : "";
    if (/^[\x21-\x7e]+$/.test(key)) return key;
    if (key !== "") throw new LocalMaxxingError("bad_key", `the key in ${place} has characters that no key has`);
  }
  throw new LocalMaxxingError(
    "bad_key",
    `no LocalMaxxing key: set LMX_API_KEY, or sign in with the official client, which writes ${config}`,
  );
}

async function keyInConfig(path: string): Promise<unknown> {
  const text = await readText(path);
  try {
    const config = parseJson(text, { lenient: true });
    return isRecord(config) ? config.apiKey : undefined;
  } catch {
    // The parser's message would quote the file.
    throw new LocalMaxxingError("bad_key", `${path} is not valid JSON`);
  }
}
