import { parseJsonDocument } from "@lanegate/core";
import type { CapacitySettings } from "@lanegate/endpoint";
import { durationOf, type ServerFlags } from "../search/flags.js";

type LoadSettings = Pick<
  CapacitySettings,
  "prompt" | "depth" | "output" | "request_timeout" | "extra_body" | "max_latency_ms"
>;

export interface LoadFlags extends ServerFlags, Pick<LoadSettings, "prompt" | "depth" | "output"> {
  readonly maxLatency?: string;
  readonly timeout?: string;
  readonly extraBody?: string;
}

/** The settings' own schema checks what is not checked here. */
export function loadSettingsOf({
  prompt,
  depth,
  output,
  maxLatency,
  timeout,
  extraBody = "{}",
}: LoadFlags): LoadSettings {
  return {
    ...{ prompt, depth, output },
    max_latency_ms: durationOf("--max-latency", maxLatency),
    request_timeout: timeout && `${durationOf("--timeout", timeout)}ms`,
    extra_body: parseJsonDocument(extraBody, { name: "--extra-body" }).value as LoadSettings["extra_body"],
  };
}
