import { secretFaults } from "@lanegate/core";
import { z } from "zod";
import { durationMsSchema, environmentSchema } from "../primitives.js";

// YAML reads an unquoted `{port}` as a mapping with one empty key.
const unquotedPlaceholder = z
  .record(z.string(), z.null())
  .refine((value) => Object.keys(value).length === 1, "expected one word of the command")
  .transform((value) => `{${Object.keys(value)[0]}}`);
const wordSchema = z.union([z.string(), z.union([z.number(), z.boolean()]).transform(String), unquotedPlaceholder]);
const wordsSchema = z
  .array(wordSchema, { error: "expected a list of words, such as [llama-server, -m, model.gguf, --port, '{port}']" })
  .min(1);

const serverFields = z.strictObject({
  url: z
    .string()
    .min(1)
    .optional()
    .describe("Where the server answers, with or without /v1. Not needed when `command` uses {port}"),
  command: wordsSchema
    .optional()
    .describe("Starts the server, in the campaign's folder. {port} is a free port; {env:NAME} is a variable's value"),
  env: environmentSchema.optional().describe("Variables added for `command`. Values may use {port} and {env:NAME}"),
  stop: wordsSchema.optional().describe("Stops a server that signals do not reach, such as a container"),
  files: z
    .array(z.string().min(1))
    .optional()
    .describe("Files and folders to hash, beside the program and the model files that `command` names"),
  model: z.string().min(1).optional().describe("The model id to ask for. By default, the first that the server lists"),
  api_key_env: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "expected the name of an environment variable, not the key itself")
    .optional()
    .describe("The environment variable that holds the server's key"),
  ready_timeout: durationMsSchema.optional().describe("How long the server may take to start. 20min by default"),
});

/** A server that is already up, or one to start. `ready_timeout` is in milliseconds. */
export type ServerSpec = z.output<typeof serverFields>;

function checkServer(server: ServerSpec, context: z.RefinementCtx): void {
  const fault = (message: string, ...path: (string | number)[]): void =>
    context.addIssue({ code: "custom", message, path });
  const { url, command, env = {} } = server;
  if (command === undefined) {
    if (url === undefined) fault("give `url` for a server that is up, or `command` to start one");
    for (const key of ["env", "stop"] as const) if (server[key] !== undefined) fault("needs `command`", key);
  } else if (url === undefined && ![...command, ...Object.values(env)].some((word) => word.includes("{port}"))) {
    fault("put {port} where the port goes, or give the `url` at which this server will answer", "command");
  }
  if (url !== undefined && /^(?:\w+:\/\/)?[^/]*@/.test(url)) fault("must not hold a key; use `api_key_env`", "url");
  for (const key of ["command", "stop", "env"] as const) {
    for (const { message, path } of secretFaults(server[key], key === "env" ? key : "command"))
      fault(message, key, ...path);
  }
}

/** A server as a campaign declares it. Add keys with `safeExtend`. */
export const serverSchema = serverFields.superRefine(checkServer);

/** The same after parsing, as plans store it. */
export const storedServerSchema = z.object({
  url: z.string().optional(),
  command: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string()).optional(),
  stop: z.array(z.string()).optional(),
  files: z.array(z.string()).optional(),
  model: z.string().optional(),
  api_key_env: z.string().optional(),
  ready_timeout: z.number().optional(),
}) satisfies z.ZodType<ServerSpec>;
