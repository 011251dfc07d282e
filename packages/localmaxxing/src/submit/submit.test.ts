import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { STAND_IN_KEY, standIn } from "#testing/localmaxxing";
import { REPO_ROOT } from "#testing/needs";
import { scratchDir } from "#testing/scratch";
import { RUN, rival, sample } from "../testing/sample.js";
import { dryRun } from "./dry-run.js";
import { admit } from "./guard.js";
import { openJournal } from "./journal.js";
import { type Preview, type SubmitOptions, submitRecord } from "./submit.js";

async function setUp(settings: Parameters<typeof standIn>[0] = {}) {
  const [service, stateDir] = [await standIn(settings), scratchDir()];
  const submit = (options: Partial<SubmitOptions> = {}, payload: object = sample()) =>
    submitRecord(payload, { apiUrl: service.url, apiKey: STAND_IN_KEY, stateDir, confirm: () => true, ...options });
  const posts = () => service.requests.filter(({ method, path }) => method === "POST" && path === "/api/speed-tests");
  return { service, submit, posts };
}

describe("submitRecord", () => {
  it("posts once, whatever is edited or forgotten afterwards, and stores no key", async () => {
    const { service, submit, posts } = await setUp();
    const first = await submit();
    expect(first).toMatchObject({ verdict: "pass", state: "submitted", run: { id: service.runs[0]?.id } });
    expect((await submit({}, sample({ notes: "edited" }))).state).toBe("already_submitted");
    expect((await submit({ stateDir: scratchDir() }, { ...sample(), notes: "" })).state).toBe("already_submitted");
    expect([posts().length, service.runs.length]).toEqual([1, 1]);
    const journal = readdirSync(first.journal).map((name) => readFileSync(join(first.journal, name), "utf8"));
    expect(journal).toHaveLength(2);
    expect(journal.join()).not.toContain(STAND_IN_KEY);
  });

  it("takes no answer but true for a yes", async () => {
    const { submit, posts } = await setUp();
    expect([(await submit({ confirm: () => "n" })).state, posts()]).toEqual(["not_submitted", []]);
  });

  it("shows what the service drops, and posts nothing unless confirmed", async () => {
    const { submit, posts } = await setUp();
    const previews: Preview[] = [];
    const payload = { ...sample(), evidenceUrl: "x", engineFlags: { commandSnippet: "s", graphMode: "eager" } };
    const result = await submit({ confirm: (preview) => previews.push(preview) < 0 }, payload);
    expect(previews[0]?.dryRun.dropped.sort()).toEqual(["engineFlags.graphMode", "evidenceUrl"]);
    expect([result.verdict, result.state, posts().length]).toEqual(["fail", "not_submitted", 0]);
  });

  it("tells apart two runs with one rate whose only other metric is memory", async () => {
    const { service, submit } = await setUp();
    const run = (peakVramGb: number) => ({
      ...sample(),
      ttftMs: undefined,
      tokSTotal: undefined,
      notes: "",
      peakVramGb,
    });
    for (const peak of [20, 60, 20]) await submit({}, run(peak));
    expect(service.runs).toHaveLength(2);
  });

  it("takes a valid dry run that does not say what it kept", async () => {
    const fetched = vi.spyOn(globalThis, "fetch").mockResolvedValue(Response.json({ valid: true }));
    onTestFinished(() => fetched.mockRestore());
    expect(await dryRun({ url: "http://127.0.0.1:1" }, sample())).toMatchObject({ compared: false, dropped: [] });
  });

  it("makes one record of twenty simultaneous submits", async () => {
    const { service, submit } = await setUp({ delayMs: 300 });
    const states = (await Promise.all(Array.from({ length: 20 }, () => submit()))).map(({ state }) => state);
    expect(states.sort()).toEqual([...Array(19).fill("already_submitted"), "submitted"]);
    expect(service.runs).toHaveLength(1);
  });

  it.each(["store-500", "store-reset", "store-hang", "store-no-id"] as const)(
    "finds its run after %s",
    async (fault) => {
      const others = [1, 2, 3].map((n) => rival(`old${n}`, n));
      const { service, submit, posts } = await setUp({ faults: [fault], runs: others, pageRows: 2 });
      expect(await submit({ timeoutMs: 3000 })).toMatchObject({ verdict: "pass", state: "submitted" });
      expect((await submit()).state).toBe("already_submitted");
      expect([posts().length, service.runs.length]).toEqual([1, 4]);
    },
  );

  it.each(["html-200", "500", "reset", "hang"] as const)(
    "is unsure after %s, and posts again only after a look",
    async (fault) => {
      const { service, submit } = await setUp({ faults: [fault] });
      expect(await submit({ timeoutMs: 3000 })).toMatchObject({ verdict: "unknown", state: "unsure" });
      expect((await submit({ settleMs: 600_000 })).headline).toContain("Submit again in");
      service.missingRoutes.push("/api/runs");
      expect((await submit({ settleMs: 0 })).state).toBe("unsure");
      expect(service.runs).toHaveLength(0);
      service.missingRoutes.pop();
      expect((await submit({ settleMs: 0 })).state).toBe("submitted");
      expect(service.runs).toHaveLength(1);
    },
  );

  it("does not repeat a post that the service stores after the timeout", async () => {
    const { service, submit, posts } = await setUp({ delayMs: 6000 });
    await submit({ timeoutMs: 2000 });
    await submit();
    await expect.poll(() => service.runs.length, { timeout: 30_000 }).toBe(1);
    expect([(await submit()).state, posts().length]).toEqual(["already_submitted", 1]);
  });

  it("waits out a short 429, and remembers a long one", async () => {
    const { service, submit, posts } = await setUp({ faults: ["429"], retryAfterMs: 400 });
    expect((await submit()).state).toBe("submitted");
    const [first = 0, second = 0] = posts().map(({ atMs }) => atMs);
    expect(second - first).toBeGreaterThanOrEqual(400);
    expect(service.runs).toHaveLength(1);

    const limited = await setUp({ faults: ["429"], retryAfterMs: 3_600_000 });
    await expect(limited.submit()).rejects.toMatchObject({ code: "rate_limited" });
    await expect(limited.submit()).rejects.toMatchObject({ code: "rate_limited" });
    expect([limited.posts().length, limited.service.runs.length]).toEqual([1, 0]);
  });

  it("reports a hidden run, and does not post it again", async () => {
    const { service, submit } = await setUp({ faults: ["store-suspicious"] });
    expect(await submit()).toMatchObject({
      verdict: "fail",
      state: "submitted",
      headline: expect.stringContaining("SUSPICIOUS"),
    });
    expect(await submit({ stateDir: scratchDir() })).toMatchObject({ verdict: "fail", state: "already_submitted" });
    expect(service.runs).toHaveLength(1);
  });

  it("follows no redirect", async () => {
    const elsewhere = await standIn();
    const { submit } = await setUp({ faults: ["redirect"], redirectTo: `${elsewhere.url}/api/speed-tests` });
    expect((await submit()).headline).toContain("never followed");
    expect(elsewhere.requests).toEqual([]);
  });

  it("stops at a dry run that fails, and never shows the key", async () => {
    const { service, submit, posts } = await setUp();
    await expect(submit({ apiKey: "bhk_wrong-key" })).rejects.toThrow("401: Unauthorized: Bearer [redacted]");
    await expect(submit({}, sample({ backend: "sycl" }))).rejects.toThrow("backend: Backend must be one of");
    service.modelFileStatus = "mismatch";
    await expect(submit()).rejects.toThrow("suspicious");
    expect(posts()).toEqual([]);
  });
});

describe("the standing record", () => {
  it("is read again after the confirmation", async () => {
    const { service, submit } = await setUp();
    const confirm = () => service.leaderboard.push(rival("new", 200)) > 0;
    expect(await submit({ confirm })).toMatchObject({
      verdict: "fail",
      headline: expect.stringContaining("does not beat run new"),
    });
    expect(service.runs).toHaveLength(0);
    expect((await submit({ allowLower: true })).verdict).toBe("pass");
  });

  it("is converted if it is the declared baseline", async () => {
    const { submit } = await setUp({ leaderboard: [rival("old", 197)] });
    const provenance = { ...RUN.provenance, baseline: { id: "old", formula: "100-events" } } as const;
    expect((await submit()).state).toBe("not_submitted");
    expect((await submit({}, sample({ provenance }))).state).toBe("submitted");
  });

  it("is converted if the baseline gave only its rate", async () => {
    const { submit } = await setUp({ leaderboard: [rival("old", 197.1234)] });
    const against = (id: string) =>
      sample({ provenance: { ...RUN.provenance, baseline: { id, formula: "100-events" } } });
    expect((await submit({}, against("190"))).state).toBe("not_submitted");
    expect((await submit({}, against("197.12"))).state).toBe("submitted");
  });

  it("is the fastest run after conversion, though it is listed second", async () => {
    const { notes } = sample({ provenance: { ...RUN.provenance, evidenceSha256: "f".repeat(64) } });
    const { submit } = await setUp({ leaderboard: [rival("old", 197), rival("new", 196.5, { notes })] });
    const provenance = { ...RUN.provenance, baseline: { id: "old", formula: "100-events" } } as const;
    expect((await submit({}, sample({ provenance }))).headline).toContain("does not beat run new, 196.500");
  });

  it("is not known to be beaten while a row cannot be read", async () => {
    const { submit } = await setUp({ leaderboard: [rival("slow", 100), rival("", 300)] });
    expect(await submit()).toMatchObject({ verdict: "unknown", state: "not_submitted" });
  });

  it("stops a demo only if it is read and higher", async () => {
    const { service, submit } = await setUp({ leaderboard: [rival("old", 200)] });
    const demo = sample({ provenance: { ...RUN.provenance, randomWeights: true } });
    expect((await submit({}, demo)).state).toBe("not_submitted");
    service.missingRoutes.push("/api/leaderboard", "/api/runs");
    expect(await submit({}, demo)).toMatchObject({ verdict: "pass", state: "submitted" });
  });

  it("stops a campaign's result if it cannot be read, but not a bench result", async () => {
    const { submit } = await setUp({ missingRoutes: ["/api/leaderboard"] });
    expect(await submit()).toMatchObject({ verdict: "unknown", state: "not_submitted" });
    expect((await submit({}, sample({ provenance: { ...RUN.provenance, source: "bench" } }))).verdict).toBe("pass");
  });
});

it("a journal stored in format 1 is found under the same name, and remembers its run", async () => {
  const stateDir = join(REPO_ROOT, "fixtures/endpoint/state");
  const payload = JSON.parse(readFileSync(join(stateDir, "../submission.json"), "utf8"));
  expect(await openJournal("http://localhost:18732", payload, stateDir).last()).toMatchObject({
    number: 1,
    outcome: { state: "stored" },
  });
});

it("a random-weight run is admitted for loopback only", () => {
  const demo = sample({ provenance: { ...RUN.provenance, randomWeights: true } });
  expect(admit(demo, "http://[::1]:8")).toEqual(demo);
  for (const payload of [demo, sample({ command: "vllm serve m --load-format dummy" })]) {
    expect(() => admit(payload, "https://127.0.0.1.service.invalid")).toThrow("random weights");
  }
});
