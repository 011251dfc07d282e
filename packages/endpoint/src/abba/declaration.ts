/** What the two servers' declarations alone show to be doubtful. */
import { canonicalJson, commandWords } from "@lanegate/core";
import type { EndpointPlan } from "@lanegate/schema";
import { WEIGHTS } from "../server/files.js";

const ROLES = ["control", "candidate"] as const;
const SEARCH_PATHS = ["PYTHONPATH", "LD_LIBRARY_PATH"];
const CODE = /\.(?:py|so[.\d]*)$/;

/** What a wrapper script, a container or a search path names could change between legs unseen. */
export function unhashedWarnings(plan: EndpointPlan): string[] {
  return ROLES.flatMap((role) => {
    const { server, files, libraries } = plan[role];
    const hashed = Object.keys({ ...files, ...libraries });
    const hasModel = hashed.some((path) => WEIGHTS.test(path));
    const searched = hashed.some((path) => CODE.test(path)) ? [] : SEARCH_PATHS.filter((name) => server.env?.[name]);
    return [
      ...(hasModel ? [] : [`no model file of the ${role} was found, so none is hashed; list it under \`files\``]),
      ...searched.map((name) => `the code in the ${role}'s ${name} is not hashed; list it under \`files\``),
    ];
  });
}

/** For the rehearsal, which never starts the candidate and so cannot find these by itself. */
export function candidateWarnings({ control, candidate }: EndpointPlan): string[] {
  const { command = [], url = "", stop } = candidate.server;
  const port = /(?:^| )--port[ =](\d+)/.exec(commandWords(command).join(" "))?.[1];
  const asked = /:(\d+)(?:\/|$)/.exec(url)?.[1];
  const warnings = [
    canonicalJson(control) === canonicalJson(candidate) && "the candidate is declared just as the control is",
    stop === undefined &&
      port !== undefined &&
      asked !== undefined &&
      port !== asked &&
      `the candidate listens on port ${port}, but its \`url\` has ${asked}`,
    stop !== undefined &&
      Object.keys(candidate.libraries).length > 0 &&
      "a candidate with `stop` may hide its `libraries`, which would leave the run undecided; try it with --smoke",
  ];
  return warnings.filter((warning) => warning !== false);
}
