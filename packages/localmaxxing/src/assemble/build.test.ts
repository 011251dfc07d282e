import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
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

  it("gives its own provenance back, whatever the notes quote and the baseline is called", () => {
    const earlier = sample({ provenance: { ...RUN.provenance, evidenceSha256: "f".repeat(64) } }).notes;
    const property = fc.property(fc.string({ minLength: 1 }), fc.string(), (id, words) => {
      const provenance = { ...RUN.provenance, baseline: { id, formula: "official" } } as const;
      expect(provenanceIn(sample({ provenance, notes: earlier + words }).notes)).toEqual(provenance);
    });
    fc.assert(property, { seed: 9 });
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
    ["export HF_TOKEN=hunter2;cd x&&MY_KEY=hunter2 s", "export HF_TOKEN=REDACTED;cd x&&MY_KEY=REDACTED s"],
    [
      "docker run -eHF_TOKEN=hunter2 img '--api-key' 'hunter2'",
      "docker run -eHF_TOKEN=REDACTED img '--api-key' REDACTED",
    ],
    ["s --api-key hunter.2 hunter+3 -t 1", "s --api-key REDACTED REDACTED -t 1"],
    [
      "s -H 'x-api-key: hunter2' -H 'Authorization: Basic hunter2'",
      "s -H 'x-api-key: REDACTED' -H 'Authorization: Basic REDACTED'",
    ],
    [
      "s -mu 'https://hunter2@host/m?a=1&access_token=hunter2'",
      "s -mu 'https://REDACTED@host/m?a=1&access_token=REDACTED'",
    ],
    ["s /mnt/c/Users/ann/a /data/home/ann/b C:/Users/ann/c ~ann/d -I/home/ann/e", "s ~/a ~/b ~/c ~/d -I~/e"],
    ["(cd /home/ann; s --lora /home/ann,b) /media/ann/d/m", "(cd ~; s --lora ~,b) /media/user/d/m"],
    ["s https://host/home/page /mnt/root/m models/home/m", "s https://host/home/page /mnt/root/m models/home/m"],
    ["A=/home/ann/a:/home/ann/b s --api-key hunter2 && python3 t.py", "A=~/a:~/b s --api-key REDACTED && python3 t.py"],
    ["s --bos-token 1 --max-tokens 5 --chat '{\"a\": 1}'", "s --bos-token 1 --max-tokens 5 --chat '{\"a\": 1}'"],
  ])("cleans %s", (command, expected) => {
    expect(publicCommand(command)).toBe(expected);
    expect(checkPayload(sample({ command }))).toMatchObject({ faults: [], warnings: [] });
  });

  it("cleans the words inside a script and inside a variable", () => {
    expect(publicCommand(["sh", "-c", "s --api-key 'hunter 2' -m /home/ann/m"], { ARGS: "--api-key hunter2" })).toBe(
      "ARGS='--api-key REDACTED' sh -c 's --api-key REDACTED -m ~/m'",
    );
  });

  it("keeps the rest of a script that begins with a secret", () => {
    expect(publicCommand(["sh", "-c", "PASS=hunter2 s -t 4"], { PASS: "hunter 2", N: "a=b c" })).toBe(
      "PASS=REDACTED N='a=b c' sh -c 'PASS=REDACTED s -t 4'",
    );
  });

  it("knows this user's home wherever it lies", () => {
    vi.stubEnv("HOME", "/srv/ann (lab)");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(publicCommand(["s", "-v", "/srv/ann (lab):/m", "/srv/ann (lab)/m"])).toBe("s -v ~:/m ~/m");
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

describe("a sealed submission", () => {
  const evidence = { prompt: "p", output: "o", timings: { usage: { completion_tokens: 512 } } };
  const sealed = () => sample({ seal: true, command: "s", draft: { drafted: 9, accepted: 6 }, sample: evidence });
  const faultsAfter = (edit: (payload: ReturnType<typeof sealed>) => unknown) => {
    const payload = JSON.parse(JSON.stringify(sealed()));
    edit(payload);
    return checkPayload(payload).faults.map(({ path }) => path.join("."));
  };

  it("shows an edit of any field that was built", () => {
    const { notes: _notes, submittedWith: _client, hardware, engineFlags, ...plain } = sealed();
    const other = (value: unknown) =>
      typeof value === "number" ? value + 1 : typeof value === "string" ? `a${value.slice(1)}x` : {};
    for (const [key, value] of Object.entries(plain)) {
      expect(faultsAfter((payload) => Object.assign(payload, { [key]: other(value) }))).toEqual([key]);
    }
    for (const key of Object.keys(engineFlags).filter((name) => name !== "commandSnippet")) {
      expect(faultsAfter((payload) => delete payload.engineFlags[key])).toEqual([`engineFlags.${key}`]);
    }
    expect(faultsAfter((payload) => Object.assign(payload.hardware, { gpuCount: 1 }))).toEqual(["hardware"]);
    expect(faultsAfter((payload) => Object.assign(payload, { tokSPrefill: 5 }))).toEqual(["tokSPrefill"]);
  });

  it("shows an edit of the line that names its evidence", () => {
    const notes = sealed().notes.replace("source=campaign", "source=bench");
    expect(faultsAfter((payload) => Object.assign(payload, { notes }))).toEqual(["notes"]);
  });

  it("takes more words, and what Lanegate never measures", () => {
    const added = { notes: `First. ${sealed().notes}\nLast.`, gpuPowerWatts: [200], peakVramGb: 20 };
    expect(
      faultsAfter(
        (payload) => Object.assign(payload, added) && Object.assign(payload.engineFlags, { flashAttn: true }),
      ),
    ).toEqual([]);
  });
});

it("keeps both ends of a long answer", () => {
  const output = `${"a".repeat(5000)}${"z".repeat(1000)}`;
  expect(sample({ sample: { prompt: "p", output, timings: {} } }).outputSample).toMatch(/^a{2997}\n…\nz{1000}$/);
});
