import { didYouMean, type Fault, type Path } from "@lanegate/core";
import { withoutHomes } from "@lanegate/host";
import { textsOf } from "./rules.js";
import { engineFlagsSchema, HARDWARE_KEYS, type Payload, payloadSchema } from "./schema.js";

// The service's lists grow, and are known only in part.
const ENGINES =
  "vllm llama.cpp exllamav3 hipfire custom sglang ollama mlx tensorrt-llm exllamav2 lmdeploy tgi llmd freetoken ninfer strata e";
const BACKENDS = "cuda rocm metal vulkan cpu openvino xpu tt-metal";
const KV_TYPES = "q8_0 q4_0 fp8 fp16 auto";
const ATTENTION = "flash_attn xformers sdpa triton";

function unlisted(path: Path, value: string | undefined, list: string): Fault[] {
  const known = list.split(" ");
  if (value === undefined || known.includes(value)) return [];
  return [
    {
      path,
      message: `\`${value}\` is not known to be accepted${didYouMean(value, known) || ` (${known.join(", ")} are)`}`,
    },
  ];
}

function unknownKeys(path: Path, value: object | undefined, known: readonly string[]): Fault[] {
  const unknown = Object.keys(value ?? {}).filter((key) => !known.includes(key));
  return unknown.map((key) => {
    const hint = known.find((name) => name.toLowerCase() === key.toLowerCase());
    return {
      path: [...path, key],
      message: `the service drops keys that it does not know${hint ? `; did you mean \`${hint}\`?` : didYouMean(key, known)}`,
    };
  });
}

function when(condition: unknown, path: Path, message: string): Fault[] {
  return condition ? [{ path, message }] : [];
}

/** What the service has sometimes refused, or would drop or publish. Only its dry run can tell. */
export function doubtsAbout(payload: Payload): Fault[] {
  const { hardware, engineFlags: flags } = payload;
  return [
    ...unlisted(["engineName"], payload.engineName, ENGINES),
    ...unlisted(["backend"], payload.backend, BACKENDS),
    ...unlisted(["engineFlags", "kvCacheDtype"], flags?.kvCacheDtype, KV_TYPES),
    ...unlisted(["engineFlags", "attentionBackend"], flags?.attentionBackend, ATTENTION),
    ...unknownKeys([], payload, Object.keys(payloadSchema.shape)),
    ...unknownKeys(["hardware"], hardware, HARDWARE_KEYS),
    ...unknownKeys(["engineFlags"], flags, Object.keys(engineFlagsSchema.shape)),
    ...when(
      /\d\s?GB$|\((?:R|TM)\)/i.test(hardware.gpuName ?? ""),
      ["hardware", "gpuName"],
      "must be on the service's list, which may spell it without the suffix",
    ),
    ...when((hardware.gpuCount ?? 1) > 16, ["hardware", "gpuCount"], "more than 16 cards may be refused"),
    ...(hardware.gpus ?? []).flatMap((gpu, at) =>
      when(
        gpu.gpuName === undefined,
        ["hardware", "gpus", at, "name"],
        "has been refused; write `gpuName`, or leave `gpus` out for identical cards",
      ),
    ),
    ...(["gpuLayers", "topK"] as const).flatMap((name) =>
      when((flags?.[name] ?? 0) < 0, ["engineFlags", name], "a negative flag has been refused"),
    ),
    ...when(
      (flags?.extraFlags?.length ?? 0) > 1000,
      ["engineFlags", "extraFlags"],
      "more than 1000 characters may be refused",
    ),
    ...when(
      /(?:^|\s)--(?:ignore-eos|logit-bias)\b/.test(flags?.commandSnippet ?? ""),
      ["engineFlags", "commandSnippet"],
      "can keep the model from ending its answers, which the rules for a record forbid",
    ),
    ...when((payload.outputSample?.length ?? 0) > 4000, ["outputSample"], "more than 4000 characters may be refused"),
    ...when(
      payload.prefillTokens && payload.prefillTokens === payload.promptTokens,
      ["prefillTokens"],
      "counts tokens that were already cached, not the prompt's length",
    ),
    ...textsOf(payload).flatMap(({ path, text }) =>
      when(withoutHomes(text) !== text, path, "shows a home folder, which will be public"),
    ),
  ];
}
