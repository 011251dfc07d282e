import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "@lanegate/host";
import { expect, it } from "vitest";
import { scratchDir } from "#testing/scratch";
import { describeWithSmolLm2, SMOLLM2 } from "#testing/smollm2";
import { parseServer } from "../server/command.js";
import { withServer } from "../server/start.js";
import { compareEndpoints } from "./compare.js";

describeWithSmolLm2(
  "two models on Ollama",
  () => {
    it("are measured and scored", async () => {
      const home = scratchDir();
      const env = { ...process.env, HOME: home, OLLAMA_NO_CLOUD: "1" };
      writeFileSync(join(home, "suite.yaml"), "- Tell a long story.\n- Why are there tides? Explain in full.\n");
      const result = await withServer(parseServer("ollama serve"), { env }, async ({ client: { url } }) => {
        for (const [name, file] of Object.entries(SMOLLM2)) {
          writeFileSync(join(home, "Modelfile"), `FROM ${file}\nPARAMETER num_thread 1\nPARAMETER num_ctx 1024\n`);
          await runProgram(["ollama", "create", name], {
            cwd: home,
            env: { ...env, OLLAMA_HOST: url },
            timeoutMs: 120_000,
          });
        }
        const settings = {
          prompt: 80,
          output: 8,
          repeats: 1,
          rounds: 3,
          quality: "same",
          suite: "suite.yaml",
          quality_tokens: 12,
          quality_depth: 0,
        };
        return compareEndpoints({
          control: { url, model: "f16" },
          candidate: { url, model: "q4_0" },
          settings,
          cwd: home,
          outDir: "out",
        });
      });
      expect(result.builds.candidate, result.headline).toMatchObject({
        engine: "ollama",
        version: expect.stringMatching(/^\d/),
      });
      expect(result.gates.find(({ id }) => id === "drift").verdict).toBe("fail");
      expect(result.rounds).toBe(3);
      expect(result.observations.turns[0].samples[0].waves[0].requests[0].prompt_tokens).toBeCloseTo(80, -1.5);
    });
  },
  "ollama",
);
