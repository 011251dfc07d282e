import type { Cell, Section } from "@lanegate/core";
import { commandLineOf, publicServer, serverDifferences } from "@lanegate/endpoint";
import type { ServerSpec } from "@lanegate/schema";
import { facts, section, table } from "../document/blocks.js";

type Arms<Each> = Readonly<Partial<Record<"control" | "candidate", Each | undefined>>>;

interface Build {
  readonly engine: string;
  readonly version: string | null;
  readonly model: string;
}

const ARMS = [
  ["control", "Control"],
  ["candidate", "Candidate"],
] as const;

/** The two servers: what differs between them, their builds, and their commands as they were written. */
export function serversSection(
  servers: Arms<ServerSpec>,
  builds: Arms<Build>,
  stored: ReturnType<typeof serverDifferences> = [],
): Section[] {
  const [control, candidate] = [servers.control, servers.candidate].map((server) => server && publicServer(server));
  const differences = control && candidate ? serverDifferences(control, candidate) : stored;
  const value = (text: string | null): Cell => (text === null ? "not given" : text === "" ? "given" : { code: text });
  const rows = differences.map((row) => [{ code: row.setting }, value(row.control), value(row.candidate)]);
  return section("Servers", [
    ...table(["What differs", "Control", "Candidate"], rows),
    ...(rows.length === 0 && control
      ? [{ kind: "text", text: "Both have the same flags and variables." } as const]
      : []),
    ...facts(
      ARMS.flatMap(([arm, name]) => {
        const [server, build] = [{ control, candidate }[arm], builds[arm]];
        return [
          [name, server && { code: server.command ? commandLineOf(server) : (server.url ?? "") }],
          [
            `${name}'s build`,
            build && `${build.engine} ${build.version ?? "(no version given)"}, serving ${build.model}`,
          ],
        ] as const;
      }),
    ),
  ]);
}
