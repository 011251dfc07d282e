import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { argument, checkArguments } from "@lanegate/core";
import { unreadableFile } from "./read.js";

export function sha256(data: string | NodeJS.ArrayBufferView): string {
  checkArguments("sha256", { data: [argument.textOrBytes, data] });
  return createHash("sha256").update(data).digest("hex");
}

export async function sha256File(path: string): Promise<string> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk as Buffer);
  } catch (cause) {
    throw unreadableFile(path, cause);
  }
  return hash.digest("hex");
}
