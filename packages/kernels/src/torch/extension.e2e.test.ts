import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { beforeAll, expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { ArmSession } from "../arms/session.js";
import { phaseA, smallLane } from "./testing/lane.js";
import { describeWithPython, python } from "./testing/python.js";

const SOURCE = fileURLToPath(new URL("testing/moe_gather.cpp", import.meta.url));
const WHERE_IS_TORCH = `import sys, torch
print(torch.__path__[0], sys.prefix, int(torch.compiled_with_cxx11_abi()), sep="\\n")`;

describeWithPython(["torch"], "two builds of one op as the two arms", () => {
  const dir = scratchDir();
  const corpus = { hidden: 64 };
  const arm = (build: number, experts: number) =>
    `${build}/_moe_C.abi3.so:torch.ops._moe_C.moe_gather(out, rows, weights, route_map, ${experts})`;

  beforeAll(async () => {
    const [torch, prefix, abi] = python(WHERE_IS_TORCH).split("\n");
    // A wheel has its headers inside the package, and conda has them in the environment.
    const flags = ["-std=c++20", "-shared", "-fPIC", "-ffp-contract=off", `-D_GLIBCXX_USE_CXX11_ABI=${abi}`];
    const paths = [torch, prefix].flatMap((root) => [`-I${root}/include`, `-L${root}/lib`]);
    for (const build of [1, 2]) {
      mkdirSync(join(dir, `${build}`));
      const output = ["-o", `${build}/_moe_C.abi3.so`, "-lc10", "-ltorch_cpu"];
      await promisify(execFile)("c++", [...flags, ...paths, `-DBUILD=${build}`, SOURCE, ...output], { cwd: dir });
    }
  }, 600_000);

  it("are each run in a process of their own, and are exact", async () => {
    const candidate = { kernel: "2/_moe_C.abi3.so:_moe_C::moe_gather", kwargs: { num_experts: 64 } };
    const { faults, card, figures } = await phaseA(dir, { control: arm(1, 256), candidate, corpus });
    expect(faults).toEqual([]);
    expect(figures).toMatchObject({ exact: true });
    expect(card.control.output).toContain("build 1 with 256 experts");
    expect(card.candidate.output).toContain("build 2 with 64 experts");
  });

  it("are told apart where only the second adds in another order", async () => {
    const { conclusion, card } = await phaseA(dir, { control: arm(1, 255), candidate: arm(2, 255), corpus });
    expect(conclusion).toBe("inexact");
    expect(card.fault).toBeNull();
  });

  it("is not loaded once it has changed", async () => {
    const lane = await smallLane(dir, { control: arm(1, 256), candidate: arm(2, 256), corpus });
    appendFileSync(join(dir, "2/_moe_C.abi3.so"), "rebuilt");
    const session = await ArmSession.spawn(lane.cards[0].candidate, lane);
    await session.open();
    await expect(session.load()).rejects.toThrow("_moe_C.abi3.so has changed since it was hashed");
  });
});
