import { KEEP_SECRET_OUT, spellsNoSecret } from "@lanegate/core";
import { z } from "zod";
import { durationMsSchema, sizeBytesSchema } from "../primitives.js";

export const observerNameSchema = z.enum(["xpu-smi", "nvidia-smi", "amd-smi"]);
export type ObserverName = z.infer<typeof observerNameSchema>;

const text = z.string().trim().min(1);

const storageSectionSchema = z.strictObject({
  path: text.optional().describe("The folder whose storage is attested. The work directory by default."),
  source: text.optional().describe("The device that it must be mounted from, such as /dev/nvme0n1p2."),
  filesystem: text.optional().describe("The file system that it must have, such as ext4."),
  major_minor: z
    .string()
    .regex(/^\d+:\d+$/, 'expected major:minor, such as "259:2"')
    .optional()
    .describe("The device number that it must have."),
  nvme: z.boolean().optional().describe("Whether every disk under it must be NVMe."),
  min_free: sizeBytesSchema.optional().describe("The free space that it must have, such as 20GiB."),
});

export const preflightSectionSchema = z.strictObject({
  observer: observerNameSchema.optional().describe("The tool that watches the cards. Found by itself if left out."),
  observer_path: text.optional().describe("The observer's binary, if it is not on PATH."),
  idle: durationMsSchema.optional().describe("How long the cards must be idle before a run: 65s, or 2s if quick."),
  interval: durationMsSchema.optional().describe("The pause between two looks at the cards. 1s by default."),
  timeout: durationMsSchema
    .refine((ms) => ms > 0 && ms <= 3_600_000, "expected a duration above 0 and up to 1h")
    .optional()
    .describe("How long one call of the observer may take. 30s by default."),
  allow: z
    .union([z.array(text), text.transform((program) => [program])])
    .optional()
    .describe("Programs that may stay on the cards, such as a display server, by executable path or file name."),
  memory_tolerance: sizeBytesSchema
    .optional()
    .describe(
      "Used memory that no process need explain: 64MiB on NVIDIA, 128MiB on Intel and 320MiB on AMD by default.",
    ),
  processes_only: z
    .boolean()
    .optional()
    .describe("Where a card tells no used memory, as a GB10 does not, judge it by its list of processes alone."),
  server_pid_command: text
    .refine(spellsNoSecret, KEEP_SECRET_OUT)
    .optional()
    .describe("A shell command that prints the pid of the server under test, for one that runs in a container."),
  require_idle: z
    .boolean()
    .optional()
    .describe("With false, the cards are watched but cannot stop the campaign, and the record says `waived`."),
  storage: storageSectionSchema.optional().describe("What the storage must be. It is recorded either way."),
});
export type PreflightSection = z.output<typeof preflightSectionSchema>;
