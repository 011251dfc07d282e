import { versionSchema } from "@lanegate/core";
import { z } from "zod";
import { campaignCardSchema } from "../campaign/stage.js";
import { countSchema, sha256Schema } from "../primitives.js";
import { observerNameSchema } from "./section.js";

const text = z.string().nullable();
const amount = z.number().nullable();

const observerSchema = z.strictObject({
  name: observerNameSchema,
  path: z.string(),
  sha256: sha256Schema,
  version: text,
});
export type ObserverIdentity = z.infer<typeof observerSchema>;

const callSchema = z.strictObject({
  argv: z.array(z.string()),
  pid: countSchema,
  exit_code: z.int().nullable(),
  signal: text,
  timed_out: z.boolean(),
  stdout_sha256: sha256Schema,
  /** Kept for the first look, the last, and those in which a card stopped being idle. */
  stdout: text,
  stderr: text,
});
export type ObserverCall = z.infer<typeof callSchema>;

const failureSchema = z.strictObject({
  code: z.enum(["no_observer", "not_listed", "timeout", "crash", "tool_error", "unknown_shape"]),
  message: z.string(),
  expected_keys: z.array(z.string()).optional(),
  seen_keys: z.array(z.string()).optional(),
  stdout_sha256: sha256Schema.optional(),
  /** What a failed discovery printed. The calls of a look keep their own. */
  stdout: text.optional(),
});
export type ObserverFailure = z.infer<typeof failureSchema>;

const holderSchema = z.strictObject({
  pid: countSchema,
  /** What the observer calls it, which the process can choose. */
  name: text,
  /** What `/proc` says that it runs. */
  executable: text,
  memory_bytes: amount,
  /** Only for a witness of DRM fdinfo: processes that share one descriptor have the same id. */
  drm_client_id: countSchema.optional(),
});
export type CardHolder = z.infer<typeof holderSchema>;

const readingSchema = z.strictObject({
  /** The `id` of the card that was asked for. */
  id: z.string(),
  observer: observerNameSchema.nullable(),
  /** The observer's own index, name and address for it. */
  device_id: countSchema.nullable(),
  name: text,
  pci_address: text,
  memory_used_bytes: amount,
  /** How many slices of an NVIDIA card in MIG mode can be seen. */
  mig_instances: countSchema.optional(),
  utilization_percent: amount,
  /** The pid of the call that listed the processes. */
  observer_pid: countSchema.nullable(),
  /** `null` if they could not be listed. */
  processes: z.array(holderSchema).nullable(),
  drm_clients: z.array(holderSchema),
  failure: failureSchema.nullable(),
});
export type CardReading = z.infer<typeof readingSchema>;

const lookSchema = z.strictObject({
  /** On a monotonic clock, from the start of the check. */
  started_ms: z.number(),
  ended_ms: z.number(),
  cards: z.array(readingSchema),
  /** The server under test, with its descendants. */
  server_pids: z.array(countSchema),
  /** What that server holds on the cards that were not asked for. */
  server_elsewhere: z.array(z.strictObject({ id: z.string(), memory_bytes: z.number() })),
  /** Processes whose descriptors could not be read, and which fdinfo therefore misses. */
  unreadable_processes: countSchema.nullable(),
  calls: z.array(callSchema),
});
export type IdleLook = z.infer<typeof lookSchema>;

const storageSchema = z.strictObject({
  path: z.string(),
  mount_point: text,
  source: text,
  filesystem: text,
  major_minor: text,
  /** The physical disks under it, through partitions, LVM, dm-crypt and RAID. */
  disks: z.array(z.string()),
  nvme_sysfs_verified: z.boolean().nullable(),
  free_bytes: amount,
});
export type StorageAttestation = z.infer<typeof storageSchema>;

export const preflightObservationsSchema = z.strictObject({
  /** 2 added amd-smi and `mig_instances`, and its judge does not believe every used memory of 0. */
  schema_version: versionSchema(1, 2),
  started_at: z.iso.datetime(),
  window_ms: z.number().nonnegative(),
  /** How many looks at the start were spent waiting for our own processes to leave. */
  settling_looks: countSchema,
  cards: z.array(campaignCardSchema),
  /** Nobody named or opened the cards: they are where the server under test was expected to be. */
  cards_guessed: z.boolean(),
  observers: z.array(observerSchema),
  /** Why there is no card to watch, where there should have been one. */
  discovery_failure: failureSchema.nullable(),
  server: z.strictObject({ local: z.boolean(), found: z.boolean(), uses_gpu: z.boolean().nullable() }).nullable(),
  looks: z.array(lookSchema),
  host: z.strictObject({
    boot_id: text,
    kernel: z.string(),
    in_pid_namespace: z.boolean(),
    wsl: z.boolean(),
    cpu_count: countSchema,
    load_average_1min: z.number(),
    /** Of all CPUs over the window; `null` if that was too short to tell. */
    cpu_busy_percent: amount,
  }),
  storage: storageSchema,
});
export type PreflightObservations = z.infer<typeof preflightObservationsSchema>;
