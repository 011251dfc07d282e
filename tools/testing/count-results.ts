// Prints the closing line of a CI run from vitest's JSON report.
import { readFileSync } from "node:fs";
import { z } from "zod";

const statusSchema = z.object({ status: z.string() });
const reportSchema = z.object({
  testResults: z.array(statusSchema.extend({ assertionResults: z.array(statusSchema) })),
});

const { testResults: files } = reportSchema.parse(JSON.parse(readFileSync(process.argv[2] ?? "", "utf8")));
const tests = files.flatMap((file) => file.assertionResults);
const count = (status: string): number => tests.filter((test) => test.status === status).length;

// A file that failed to load, or in a hook, has no failed test to show for it.
const brokenFiles = files.filter(
  (file) => file.status === "failed" && !file.assertionResults.some((test) => test.status === "failed"),
);
const passed = count("passed");
const failed = count("failed") + brokenFiles.length;
const skipped = tests.length - passed - count("failed");

console.log(`${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
