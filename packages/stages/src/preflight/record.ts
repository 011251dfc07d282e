import type { JudgeContext } from "@lanegate/campaign";
import type { JsonValue } from "@lanegate/core";
import type { CardVerdict, PreflightJudgement } from "@lanegate/preflight";
import type { Judgement, ObserverFailure, PreflightObservations, PreflightPlan } from "@lanegate/schema";

type Block = Record<string, JsonValue>;

const TOP_LEVEL_KEYS = {
  "xpu-smi": "device_util_by_proc_list",
  "nvidia-smi": "nvidia_smi_log",
  "amd-smi": "process_list",
};
const STATUSES = { pass: "passed", fail: "failed", unknown: "unknown" };
const CLASSIFICATIONS: Record<ObserverFailure["code"], string> = {
  no_observer: "no_idle_observer",
  not_listed: "card_not_listed_by_observer",
  timeout: "idle_observer_timeout",
  crash: "idle_observer_crashed",
  tool_error: "idle_observer_error",
  unknown_shape: "frozen_idle_parser_schema_mismatch",
};

/** The parts of `record.json` that the idle check fills, in the labs' words. */
export function recordBlocks(
  plan: PreflightPlan,
  { observers, looks, settling_looks, storage, host }: PreflightObservations,
  judgement: PreflightJudgement,
  { artifact }: JudgeContext,
): NonNullable<Judgement["record"]> {
  const { verdict, accepted_mode, row_count, device_ids, foreign_processes } = judgement;
  const { source, filesystem, major_minor, nvme_sysfs_verified, free_bytes } = storage;
  const [observer] = observers;
  const calls = looks.flatMap((look) => look.calls);
  return {
    operational_preflight: {
      artifact: artifact.path,
      sha256: artifact.sha256,
      status: verdict === "pass" && !plan.require_idle ? "waived" : STATUSES[verdict],
      accepted_mode,
      row_count,
      device_ids,
      foreign_processes,
      storage: { source, filesystem, major_minor, nvme_sysfs_verified, free_bytes },
      boot_id: host.boot_id,
    },
    execution: {
      discovery_probes_completed: calls.filter(
        ({ argv, exit_code }) => exit_code === 0 && ["discovery", "-q", "list"].includes(argv[1] ?? ""),
      ).length,
      strict_idle_samples_completed: device_ids.length > 0 ? looks.length - settling_looks : 0,
    },
    // The evidence of a check that read the process list is a capture of the installed tool's real shape.
    ...(observer &&
      row_count !== null && {
        installed_schema_fixture: {
          ...artifact,
          observer_path: observer.path,
          observer_sha256: observer.sha256,
          top_level_key: TOP_LEVEL_KEYS[observer.name],
          process_name_semantics: "basename_non_authoritative",
        },
      }),
    ...(verdict !== "pass" && { root_cause: rootCauseOf(judgement) }),
  };
}

function lacksMemory({ state, failure, device_id, memory_used_bytes }: CardVerdict): boolean {
  return state === "unknown" && failure === null && device_id !== null && memory_used_bytes === null;
}

function rootCauseOf({ cards, gates, row_count }: PreflightJudgement): Block {
  const rows: Block = row_count === null ? {} : { post_failure_rows: row_count };
  const busy = cards.find(({ state }) => state === "busy");
  if (busy) {
    const stranger = busy.processes.find(({ role }) => role === "foreign");
    const name = stranger?.name ?? stranger?.executable;
    return {
      classification: stranger ? "foreign_process_on_card" : "unexplained_card_memory",
      ...rows,
      ...(name && { post_failure_process_name: name }),
      post_failure_external_model_or_service_process_observed: stranger !== undefined,
    };
  }
  const failure = cards.find((card) => card.failure)?.failure;
  if (!failure) {
    if (cards.some(lacksMemory)) return { classification: "card_memory_not_reported", ...rows };
    const onStorage = gates.some(({ id, verdict }) => id.startsWith("storage_") && verdict !== "pass");
    return { classification: onStorage ? "storage_not_as_declared" : "server_cards_not_identified" };
  }
  const [expected, observed] = [failure.expected_keys?.[0], failure.seen_keys?.[0]];
  return {
    classification: CLASSIFICATIONS[failure.code],
    ...rows,
    ...(expected && { expected_top_level_key: expected }),
    ...(observed && { observed_top_level_key: observed }),
    ...(failure.stdout_sha256 && { post_failure_diagnostic_sha256: failure.stdout_sha256 }),
  };
}

export function nextActionOf(
  { cards, gates }: PreflightJudgement,
  { cards_guessed, server }: PreflightObservations,
): string {
  const ifNoCard = cards_guessed
    ? "; if the server needs no card, or only some, say so with `devices` (`cpu` for none)"
    : "";
  const ifContainer = server ? "; for a server in a container, set `preflight.server_pid_command`" : "";
  if (cards.some(({ state }) => state === "busy")) {
    return `free the cards, or list a display server under \`preflight.allow\`${ifNoCard}${ifContainer}`;
  }
  if (gates.some(({ id, verdict }) => id.startsWith("storage_") && verdict !== "pass")) {
    return "move the work directory to the declared storage, or correct `preflight.storage`";
  }
  if (cards.some(lacksMemory)) return "set `preflight.processes_only: true`, if the listed processes are proof enough";
  return `make \`lanegate preflight\` pass on this machine${ifNoCard}${ifContainer}`;
}
