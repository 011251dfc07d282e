import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { argument, checkArguments, checkValue, faultText, LanegateError } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import { type ObserverName, type PreflightPlan, type PreflightSection, preflightPlanSchema } from "@lanegate/schema";
import { sectionArgument } from "./arguments.js";

const WINDOW_MS = { lab: 65_000, quick: 2000 };

/** Applies the defaults to a campaign's `preflight` section. Its paths start from `baseDir`. */
export function planPreflight(
  section: PreflightSection = {},
  options: { profile?: "lab" | "quick"; baseDir?: string } = {},
): PreflightPlan {
  checkArguments("planPreflight", {
    section: [sectionArgument, section],
    options: [argument.options({ profile: argument.oneOf("lab", "quick"), baseDir: argument.path }), options],
  });
  const { profile = "lab", baseDir } = options;
  const { observer, observer_path: given, processes_only, storage = {} } = section;
  const resolved = (path: string): string => resolveUserPath(path, baseDir);
  const name = observer ?? (given && observerAt(given));
  const plan = {
    schema_version: name === "amd-smi" || processes_only ? 2 : 1,
    observer: name ? { name, path: given === undefined ? null : resolved(given) } : null,
    window_ms: section.idle ?? WINDOW_MS[profile],
    interval_ms: section.interval ?? 1000,
    timeout_ms: section.timeout ?? 30_000,
    allow: (section.allow ?? []).map((program) => (program.includes("/") ? inRealFolder(resolved(program)) : program)),
    memory_tolerance_bytes: section.memory_tolerance ?? null,
    ...(processes_only && { processes_only }),
    server_pid_command: section.server_pid_command ?? null,
    require_idle: section.require_idle ?? true,
    storage: {
      path: storage.path === undefined ? null : resolved(storage.path),
      source: storage.source ?? null,
      filesystem: storage.filesystem ?? null,
      major_minor: storage.major_minor ?? null,
      nvme: storage.nvme ?? false,
      min_free_bytes: storage.min_free ?? null,
    },
  };
  const checked = checkValue(preflightPlanSchema, plan);
  if (checked.faults === undefined) return checked.value;
  const faults = checked.faults.map(faultText);
  throw new LanegateError(
    "input",
    "bad_option",
    `${faults.join("; ")}; \`preflightSectionSchema\` reads a section as a campaign writes it`,
  );
}

function observerAt(path: string): ObserverName {
  const file = basename(path);
  return file.includes("nvidia") ? "nvidia-smi" : /amd-?smi/.test(file) ? "amd-smi" : "xpu-smi";
}

/** `/proc/PID/exe` has `/usr/bin` for `/bin`. A file's own link is not followed: a venv's `python` would admit every other. */
function inRealFolder(path: string): string {
  return existsSync(path) ? join(realpathSync(dirname(path)), basename(path)) : path;
}
