// Checks every built-in kernel against the oracle on a real card, which CI does not have.
// Usage: npx tsx tools/release/gpu-kernels.ts [--backends cuda,opencl] [--sanitize]
// With --sanitize it also runs the CUDA kernels, on awkward shapes, under each tool of compute-sanitizer.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { differingOutputs, gather, generateCorpus, withCanonicalMap } from "@lanegate/fixtures";
import { runProgram } from "@lanegate/host";
import {
  compileKernel,
  type DeviceBuffer,
  listDevices,
  loadBuiltin,
  NATIVE_BACKENDS,
  type NativeBackend,
  openDevice,
  planBuiltin,
} from "@lanegate/native";
import {
  AWKWARD_SHAPES,
  EVERY_KERNEL,
  everyParameter,
  faultsOn,
  faultsOnCorpus,
  roughInputs,
} from "../../packages/kernels/src/bindings/testing/tester.js";

const LAGUNA = { tokens: 8, topk: 10, hidden: 3072 };
const CORPORA = [{ recipe: "laguna-m8-v1" }, { recipe: "hardened" }, { recipe: "hardened", dtype: "fp16" }] as const;

const { values } = parseArgs({
  options: {
    backends: { type: "string", default: "cuda,opencl" },
    sanitize: { type: "boolean" },
    "shapes-only": { type: "boolean" },
  },
});
const backends = NATIVE_BACKENDS.filter((backend) => values.backends.split(",").includes(backend));

function report(what: string, faults: readonly string[]): void {
  console.log(
    `${faults.length === 0 ? "pass" : "FAIL"}  ${what}`,
    ...faults.slice(0, 10).map((fault) => `\n  ${fault}`),
  );
  if (faults.length > 0) process.exitCode = 1;
}

function checkShapes(backend: NativeBackend): void {
  const rough = roughInputs({ tokens: 3, topk: 18, hidden: 2600 }, "bf16");
  // The guess at the map is code of its own, so it meets every shape, and both a right and a wrong guess.
  const guessing = everyParameter(backend).filter(({ parameters }) => parameters?.guess_canonical);
  const everyShape = [LAGUNA, ...AWKWARD_SHAPES, { ...LAGUNA, tokens: 600 }].flatMap((shape) =>
    (["bf16", "fp16"] as const).map((dtype) => roughInputs(shape, dtype)),
  );
  const faults = [
    ...everyShape.flatMap((inputs) => faultsOn(inputs, backend, [...EVERY_KERNEL, ...guessing])),
    ...everyShape.flatMap((inputs) => faultsOn(withCanonicalMap(inputs), backend, guessing)),
    ...[rough, withCanonicalMap(rough)].flatMap((inputs) => faultsOn(inputs, backend, everyParameter(backend))),
  ];
  report(`${backend} (${listDevices(backend)[0]?.name}): awkward shapes, and every parameter`, faults);
}

/** It lets the next kernel start at once, and writes the rows only much later. */
const LATE_PRODUCER = `
__global__ void produce(unsigned short* rows, const unsigned short* from, int count) {
  asm volatile("griddepcontrol.launch_dependents;");
  for (int nap = 0; nap < 20; nap++) __nanosleep(100000);
  for (int i = threadIdx.x; i < count; i += blockDim.x) rows[i] = from[i];
}`;

/** With the wait taken out the same launches must go wrong, or this would prove nothing. */
function checkDependentLaunch(): void {
  const device = openDevice("cuda");
  const inputs = roughInputs(LAGUNA, "bf16");
  const plan = planBuiltin("tuned", { device: device.info, shape: LAGUNA });
  if (!plan.geometry.dependent || !plan.source) return;
  const expected = gather(inputs);
  const put = (data: ArrayBufferView): DeviceBuffer => {
    const buffer = device.allocate(data.byteLength);
    buffer.upload(data);
    return buffer;
  };
  const [out, rows] = [put(expected), put(inputs.rows)];
  const producer = compileKernel({ backend: "cuda", path: "produce.cu", entry: "produce", text: LATE_PRODUCER });
  const produce = {
    kernel: device.load(producer.binary, "produce"),
    args: [rows, put(inputs.rows), { i32: inputs.rows.length }],
    block: [256],
  };
  const sizes = Object.values(LAGUNA).map((i32) => ({ i32 }));
  const args = [out, rows, put(inputs.weights), put(inputs.routeMap), ...sizes];
  const withoutWait = { ...plan.source, text: plan.source.text.replace("griddepcontrol.wait;", "") };
  const [wrong, wrongWithoutWait] = [plan.source, withoutWait].map((source) => {
    const cycle = device.record([
      produce,
      { kernel: loadBuiltin(device, { ...plan, source }), args, ...plan.geometry },
    ]);
    for (const buffer of [out, rows]) buffer.fill(0);
    cycle.time(1);
    return differingOutputs(expected, out.download(new Uint16Array(expected.length)), { dtype: "bf16" }).length;
  });
  device.close();
  const outcome = `${wrong} outputs wrong, and ${wrongWithoutWait} without the wait`;
  report(`cuda: tuned waits for the kernel before it (${outcome})`, wrong === 0 && wrongWithoutWait ? [] : [outcome]);
}

async function checkCorpora(): Promise<void> {
  for (const options of CORPORA) {
    const dir = mkdtempSync(join(tmpdir(), "lanegate-corpus-"));
    try {
      await generateCorpus(dir, { ...options, detection: false, sync: false });
      for (const backend of backends) {
        report(`${backend}: ${Object.values(options).join(" ")}`, await faultsOnCorpus(dir, backend, EVERY_KERNEL));
      }
    } finally {
      rmSync(dir, { recursive: true });
    }
  }
}

async function sanitize(tool: string): Promise<void> {
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1, 2), "--backends=cuda", "--shapes-only"];
  // The addon counts a kernel's parameters by asking until the driver refuses. It checks every other result itself.
  const options = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"];
  const { code, stdout, stderr } = await runProgram(["compute-sanitizer", ...options, ...self], { timeoutMs: 600_000 });
  const summary = /^=+ (.*SUMMARY.*)$/m.exec(stdout)?.[1];
  report(`compute-sanitizer ${tool}: ${summary}`, code === 0 && summary ? [] : [stdout + stderr]);
}

const sanitized = values.sanitize ? ["memcheck", "initcheck", "racecheck", "synccheck"].map(sanitize) : [];
if (!values["shapes-only"]) {
  if (backends.includes("cuda")) checkDependentLaunch();
  await checkCorpora();
}
for (const backend of backends) checkShapes(backend);
await Promise.all(sanitized);
