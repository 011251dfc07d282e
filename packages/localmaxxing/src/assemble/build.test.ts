import { describe, expect, it } from "vitest";
import { checkPayload } from "../payload/check.js";
import { RUN, sample } from "../testing/sample.js";
import { describeHardware } from "./hardware.js";
import { provenanceIn } from "./provenance.js";
import { publicCommand } from "./scrub.js";

describe("buildPayload", () => {
  it("rounds medians, omits what was not measured, and keeps formula and digest however long the notes", () => {
    const payload = sample({ notes: "🙂".repeat(2000) });
    expect(checkPayload(payload)).toMatchObject({ faults: [], warnings: [], payload: { promptTokens: 113 } });
    expect(payload).not.toHaveProperty("tokSPrefill");
    expect(payload.notes).toContain("99 intervals");
    expect(provenanceIn(payload.notes)).toEqual(RUN.provenance);
  });
});

describe("publicCommand", () => {
  it.each([
    ["vllm serve /home/ann/m --api-key hunter2 -tp 4", "vllm serve ~/m --api-key REDACTED -tp 4"],
    [
      "HF_TOKEN=hunter2 s --hf-token='hunter 2' --model=/Users/ann/m",
      "HF_TOKEN=REDACTED s --hf-token=REDACTED --model=~/m",
    ],
    ["docker run -e MY_KEY=hunter2 -v /root/m:/m img", "docker run -e MY_KEY=REDACTED -v ~/m:/m img"],
    [
      "s --api-key hunter2 hunter3 --port $((8000+D)); echo 'up",
      "s --api-key REDACTED REDACTED --port $((8000+D)); echo 'up",
    ],
    ['s --config \'{"api_key": "hunter2"}\'', 's --config \'{"api_key": "REDACTED"}\''],
    ["sh -c 'exec s --api-key hunter2'", "sh -c 'exec s --api-key REDACTED'"],
    ["s \\\n  -mu https://ann:hunter2@host/m", "s -mu https://REDACTED@host/m"],
    ["s --bos-token 1 --max-tokens 5 --chat '{\"a\": 1}'", "s --bos-token 1 --max-tokens 5 --chat '{\"a\": 1}'"],
  ])("cleans %s", (command, expected) => {
    expect(publicCommand(command)).toBe(expected);
    expect(checkPayload(sample({ command }))).toMatchObject({ faults: [], warnings: [] });
  });

  it("quotes words, and puts the environment first", () => {
    const env = { VLLM_API_KEY: "hunter2", LD_LIBRARY_PATH: "/home/ann/lib" };
    expect(publicCommand(["s", "my model; x"], env)).toBe(
      "VLLM_API_KEY=REDACTED LD_LIBRARY_PATH=~/lib s 'my model; x'",
    );
  });
});

describe("describeHardware", () => {
  const card = (name: string, mib: number) => ({ name, memoryBytes: mib * 2 ** 20 });

  it("gives identical cards one listed name and the memory of one", () => {
    const cards = [card("Intel(R) Arc(TM) Pro B70 Graphics", 32656), card("Intel(R) Graphics [0xe223]", 32656)];
    expect(describeHardware(cards, null)).toEqual({
      hwClass: "DISCRETE_GPU",
      gpuName: "Intel Arc Pro B70",
      gpuCount: 2,
      vramGb: 32,
    });
  });

  it("lists mixed cards", () => {
    const { gpus } = describeHardware([card("NVIDIA B200", 183359), card("NVIDIA GeForce RTX 5090", 32607)], null);
    expect(gpus?.[1]).toEqual({ gpuName: "NVIDIA GeForce RTX 5090", vramGb: 32, count: 1 });
  });
});
