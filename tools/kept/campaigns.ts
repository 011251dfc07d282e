import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPO_ROOT } from "../workspaces.js";

export interface KeptCampaign {
  /** Its files by name, `campaign.yaml` among them. */
  readonly files: Readonly<Record<string, string>>;
  /** Demo models by file name, each with its count of idle layers. */
  readonly models?: Readonly<Record<string, number>>;
  /** `killed` is left as the kill left it, and `classified` after `status` has seen to it. */
  readonly ending: "pass" | "fail" | "killed" | "classified";
}

const example = (path: string): string => readFileSync(join(REPO_ROOT, "apps/runner/examples", path), "utf8");

const SERVER = 'llama-server, --port, "{port}", --threads, 1, --metrics, --parallel, 1, --ctx-size, 4096';
const EVERY_STAGE = `lane: sharded gather, kept for later releases
model: lanegate/demo-random-weights
quantization: F32
profile: quick
baseline: { tokens_per_second: 33.89498511171744, formula: 100-events }
checks:
  campaign_exists: test -f campaign.yaml
preflight: { idle: 100ms }
kernel:
  candidate: sharded
  threads: 1
  corpus: { epochs: 16 }
  timing: { blocks: 9, calls: 4, cycles: 16 }
  min_wins: 6
  min_saving: 2%
counters:
endpoint:
  control:
    command: [${SERVER}, --model, control.gguf]
  candidate:
    command: [${SERVER}, --model, candidate.gguf]
  suite: prompts.json
kv:
  server:
    command: [${SERVER}, --model, candidate.gguf, --cache-ram, 256]
  answers: control
`;
const PROMPTS = ["one", "two", "three", "four", "five", "six"].map((word) => `Count upwards from ${word}.`);

function kernelLane(lane: string, keys: readonly string[]): string {
  const shared = ["threads: 1", "timing: { blocks: 9, calls: 4, cycles: 8 }", "min_wins: 6", "min_saving: 2%"];
  const kernel = [...keys, ...shared].map((line) => `  ${line}\n`).join("");
  return `lane: ${lane}\nprofile: quick\npreflight: { idle: 100ms }\nkernel:\n${kernel}`;
}

const CORPUS = "corpus: { epochs: 16, hidden: 512 }";
const ON_TORCH = ["torch: { device: cpu }", "nan: class"];
const INTERRUPTED = { "campaign.yaml": kernelLane("killed in its run", ["candidate: sharded", CORPUS]) };

const ROW_SUMS = `import torch

cases = [dict(rows=64, n=256), dict(rows=32, n=1000, weight=2)]


def inputs(rows: int, n: int) -> dict[str, torch.Tensor]:
    return dict(x=torch.randn(rows, n).bfloat16())


def reference(x: torch.Tensor) -> torch.Tensor:
    return torch.stack([row.float().sum() for row in x]).to(x.dtype)


def at_once(x: torch.Tensor) -> torch.Tensor:
    return x.float().sum(-1).to(x.dtype)


def drops_a_column(x: torch.Tensor) -> torch.Tensor:
    return at_once(x[:, :-1])
`;

function problemLane(lane: string, name: string): KeptCampaign["files"] {
  const keys = ["torch: { device: cpu }", "problem: sums.py", `candidate: sums.py:${name}`];
  return { "campaign.yaml": kernelLane(lane, keys), "sums.py": ROW_SUMS };
}

const COMPARISON = `lane: fewer layers
model: lanegate/demo-random-weights
quantization: F32
profile: quick
devices: cpu
compare:
  control: llama-server --threads 1 --ctx-size 4096 --model control.gguf
  candidate: llama-server --threads 1 --ctx-size 4096 --model candidate.gguf
  prompt: 64
  output: 16
  goal: decode
  hold: []
  quality_tokens: 4
  quality_depth: 0
`;
const MODELS = { "control.gguf": 30, "candidate.gguf": 4 };

/** By the end of the folder's name. */
export const KEPT_CAMPAIGNS: Readonly<Record<string, KeptCampaign>> = {
  "": {
    files: { "campaign.yaml": EVERY_STAGE, "prompts.json": `${JSON.stringify(PROMPTS)}\n` },
    models: MODELS,
    ending: "pass",
  },
  "-tensors": {
    files: {
      "campaign.yaml": kernelLane("RMS norm by its tensors", [
        ...ON_TORCH,
        "control: rms_norm.py:per_head",
        "candidate: rms_norm.py:all_heads",
        "tensors:",
        "  inputs:",
        "    x: { shape: [8, 8, 128], dtype: bfloat16 }",
        "    weight: { shape: [128], dtype: bfloat16, finite: true }",
        "  outputs: { out: { like: x } }",
        "  epochs: 12",
        "  tolerance_ulp: 1",
      ]),
      "rms_norm.py": example("rms-norm/rms_norm.py"),
    },
    ending: "pass",
  },
  "-torch": {
    files: {
      "campaign.yaml": `${kernelLane("the gather in PyTorch", [
        ...ON_TORCH,
        "control: gather.py:control",
        "candidate: gather.py:batched",
        CORPUS,
      ])}counters:\n`,
      "gather.py": example("torch-gather/gather.py"),
    },
    ending: "pass",
  },
  "-own-file": {
    files: {
      "campaign.yaml": kernelLane("a C file", ["candidate: { kernel: gather.c, defines: { TILE: 64 } }", CORPUS]),
      "gather.c": example("own-kernel/gather.c"),
    },
    ending: "pass",
  },
  "-slower": {
    files: { "campaign.yaml": kernelLane("a slower kernel", ["control: tuned", "candidate: control", CORPUS]) },
    ending: "fail",
  },
  "-inexact": {
    files: {
      "campaign.yaml": kernelLane("a fused multiply and add", [
        "candidate: { kernel: gather.c, flags: [-mfma, -ffp-contract=fast] }",
        CORPUS,
      ]),
      "gather.c": example("own-kernel/gather.c"),
    },
    ending: "fail",
  },
  "-problem": { files: problemLane("row sums", "at_once"), ending: "pass" },
  "-problem-inexact": { files: problemLane("row sums less a column", "drops_a_column"), ending: "fail" },
  "-compare": { files: { "campaign.yaml": COMPARISON }, models: MODELS, ending: "pass" },
  "-killed": { files: INTERRUPTED, ending: "killed" },
  "-killed-classified": { files: INTERRUPTED, ending: "classified" },
};
