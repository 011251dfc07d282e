import { once } from "node:events";
import { join } from "node:path";
import { benchEndpoint } from "@lanegate/endpoint";
import { expect, it, onTestFinished } from "vitest";
import { scratchDir } from "#testing/scratch";
import { createScriptedServer } from "../../endpoint/src/testing/scripted-server.mjs";
import { renderMarkdown } from "./markdown/render.js";
import { reportFile } from "./render.js";
import { serversSection } from "./sections/servers.js";

it("reports a bench", async () => {
  const server = createScriptedServer({}).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const [outDir, prompts] = [scratchDir(), [{ id: "tides", class: "a", prompt: "Why are there tides?" }]];
  const bench = await benchEndpoint(`127.0.0.1:${server.address().port}`, { outDir, prompts, maxTokens: 7 });
  const { verdict, markdown } = await reportFile(join(outDir, "bench.json"));
  expect(verdict).toBe(bench.verdict);
  expect(markdown).toMatch(/vllm 0\.1.*\| tides \| 4 \| 7 \|/s);
});

it("shows flags as flags, without keys", () => {
  const server = (flags: string) => ({ command: `llama-server --api-key Zq81xkPw0v ${flags}`.split(" ") });
  const sections = serversSection({ control: server("-ub 1"), candidate: server("-ub 512 --mlock") }, {});
  const markdown = renderMarkdown({ title: "", verdict: "pass", reason: "", lead: [], sections });
  expect(markdown).toContain("| `-ub` | `1` | `512` |\n| `--mlock` | not given | given |");
  expect(markdown).not.toContain("Zq81xkPw0v");
});
