import { parseJsonDocument } from "@lanegate/core";
import type { CapacitySettings } from "@lanegate/endpoint";
import { timeoutMsOf } from "../../durations.js";
import type { ServerFlags } from "../search/flags.js";

type LoadSettings = Pick<CapacitySettings, "prompt" | "depth" | "output" | "request_timeout" | "extra_body">;

export interface LoadFlags extends ServerFlags, Pick<LoadSettings, "prompt" | "depth" | "output"> {
  readonly timeout?: string;
  readonly extraBody?: string;
}

/** The settings' own schema checks what is not checked here. */
export function loadSettingsOf({ prompt, depth, output, timeout, extraBody = "{}" }: LoadFlags): LoadSettings {
  return {
    ...{ prompt, depth, output },
    request_timeout: timeout && `${timeoutMsOf(timeout)}ms`,
    extra_body: parseJsonDocument(extraBody, { name: "--extra-body" }).value as LoadSettings["extra_body"],
  };
}
