import { statSync } from "node:fs";
import { LanegateError } from "@lanegate/core";
import { readDocument, resolveUserPath, writeFileDurably } from "@lanegate/host";
import { judgePreflight, observePreflight, planPreflight } from "@lanegate/preflight";
import { type PreflightSection, preflightSectionSchema, type StorageAttestation } from "@lanegate/schema";
import type { Action } from "../../action.js";
import { colors } from "../../terminal/colors.js";
import { gateTable, verdictLine, warningLine } from "../../terminal/gates.js";
import { plain, table } from "../../terminal/text.js";

interface Options {
  readonly observer?: string;
  readonly observerPath?: string;
  readonly idleSeconds?: number;
  readonly devices?: string[];
  readonly allow?: string[];
  readonly serverUrl?: string;
  readonly serverPid?: number;
  readonly memoryTolerance?: string;
  readonly processesOnly?: boolean;
  readonly timeoutSeconds?: number;
  readonly storage?: string;
  readonly requireNvme?: boolean;
  readonly minFree?: string;
  readonly out?: string;
}

const PAINT = { idle: colors.green, busy: colors.red, unknown: colors.yellow };

export const preflight: Action<Options> = async ({ options, signal, onProgress }) => {
  const { serverUrl: url, serverPid: pid, devices, out } = options;
  if (out !== undefined) await refuseToReplace(resolveUserPath(out));
  const plan = planPreflight(sectionOf(options));
  const server = url === undefined && pid === undefined ? undefined : { url, pids: pid === undefined ? [] : [pid] };
  const cards = devices?.length ? devices : undefined;
  const observations = await observePreflight(plan, { cards, server, signal, onProgress });
  const judgement = judgePreflight(plan, observations);
  const { storage, host, observers } = observations;
  const json = { ...judgement, storage, boot_id: host.boot_id, plan, observations };
  if (out !== undefined) await writeFileDurably(resolveUserPath(out), `${JSON.stringify(json, null, 2)}\n`);

  const blocks = [
    verdictLine(judgement.verdict, judgement.headline),
    table(
      judgement.cards.map(({ state, id, name, reason }) => [
        PAINT[state](state),
        ...[id, name, reason].map((it) => plain(it)),
      ]),
    ),
    gateTable(judgement.gates.filter(({ id }) => id.startsWith("storage_"))),
    table([
      ...observers.map(({ path, version }) => [colors.dim("watched by"), plain(`${path} ${version ?? ""}`)]),
      [colors.dim("storage"), plain(describe(storage))],
    ]),
    judgement.warnings.map(warningLine).join("\n"),
  ];
  return { verdict: judgement.verdict, json, text: blocks.filter(Boolean).join("\n\n") };
};

/** An earlier result may be replaced, or an empty file such as `mktemp` makes, and no other. */
async function refuseToReplace(path: string): Promise<void> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats === undefined || (stats.isFile() && stats.size === 0)) return;
  const earlier = stats.isFile() ? await readDocument(path).catch(() => null) : null;
  const keys = Object.keys(earlier?.value ?? {});
  if (["accepted_mode", "boot_id", "observations"].every((key) => keys.includes(key))) return;
  throw new LanegateError("input", "file_exists", `${path} exists and is not an idle check; choose another file`);
}

/** The flags are the keys of a campaign's `preflight` section, and are checked as such. */
function sectionOf(options: Options): PreflightSection {
  const duration = (seconds?: number): string | undefined => seconds?.toFixed(3).concat("s");
  const { data, error } = preflightSectionSchema.safeParse({
    observer: options.observer,
    observer_path: options.observerPath,
    idle: duration(options.idleSeconds),
    timeout: duration(options.timeoutSeconds),
    allow: options.allow,
    memory_tolerance: options.memoryTolerance === "0" ? 0 : options.memoryTolerance,
    processes_only: options.processesOnly,
    storage: { path: options.storage, nvme: options.requireNvme, min_free: options.minFree },
  });
  if (data) return data;
  const { path = [], message } = error.issues[0] ?? {};
  const key = String(path.at(-1));
  const flag = { idle: "idle-seconds", timeout: "timeout-seconds", path: "storage" }[key] ?? key.replace("_", "-");
  throw new LanegateError("input", "bad_option", `--${flag}: ${message}`);
}

function describe({
  source,
  filesystem,
  major_minor,
  nvme_sysfs_verified,
  free_bytes,
  path,
}: StorageAttestation): string {
  const nvme = nvme_sysfs_verified === null ? null : nvme_sysfs_verified ? "NVMe" : "not NVMe";
  const free = free_bytes === null ? null : `${(free_bytes / 2 ** 30).toFixed(1)} GiB free`;
  return [source ?? path, filesystem, major_minor, nvme, free].filter(Boolean).join(", ");
}
