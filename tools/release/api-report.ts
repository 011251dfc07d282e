// Writes each package's public declarations to its api/ folder, so that a break shows in review.
// With --check it writes nothing, and fails if a committed report is out of date. It needs `npm run build`.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";
import { listWorkspaces, REPO_ROOT, type Workspace } from "../workspaces.js";

const checkOnly = process.argv.includes("--check");

const MOVED_FROM: Record<string, string[]> = {
  schema: ["@lanegate/core", "@lanegate/host"],
  stages: ["@lanegate/demo-model"],
};

/** The ES module declarations among an entry's export conditions. */
function declarationsOf(conditions: unknown): string | undefined {
  if (typeof conditions === "string") return conditions.endsWith(".d.ts") ? conditions : undefined;
  return Object.values(conditions ?? {})
    .map(declarationsOf)
    .find(Boolean);
}

function isCurrent({ dir, id }: Workspace, subpath: string, declarations: string): boolean {
  const entry = join(dir, declarations);
  const [reportFolder, reportTempFolder] = [join(dir, "api"), join(REPO_ROOT, ".cache/api")];
  for (const folder of [reportFolder, reportTempFolder]) mkdirSync(folder, { recursive: true });
  const silent = { default: { logLevel: ExtractorLogLevel.None } };
  const compilerOptions = { module: "NodeNext", target: "ES2023", types: ["node"], strict: true, skipLibCheck: true };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(dir, "package.json"),
    configObject: {
      projectFolder: dir,
      mainEntryPointFilePath: entry,
      newlineKind: "lf",
      // What `schema` and `stages` still export of these stays in their reports, declared in full.
      bundledPackages: MOVED_FROM[id] ?? [],
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: {
        enabled: true,
        reportFileName: join(id, subpath).replaceAll("/", "-"),
        reportFolder,
        reportTempFolder,
        includeForgottenExports: true,
      },
      messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    },
  });
  const result = Extractor.invoke(config, {
    localBuild: !checkOnly,
    messageCallback: (message) => {
      message.handled = message.logLevel !== ExtractorLogLevel.Error;
    },
  });
  return result.errorCount === 0 && !(checkOnly && result.apiReportChanged);
}

for (const workspace of listWorkspaces()) {
  for (const [subpath, conditions] of Object.entries(workspace.exports)) {
    const declarations = declarationsOf(conditions);
    if (declarations === undefined || isCurrent(workspace, subpath, declarations)) continue;
    console.error(
      `The API of ${join(workspace.name, subpath)} changed. Run \`npm run api\`, and review the difference.`,
    );
    process.exitCode = 1;
  }
}
