import { randomBytes } from "node:crypto";
import type { Body } from "./validation.js";

export interface Run {
  readonly id: string;
  readonly status?: string;
  readonly tokSOut: number;
  readonly model: { readonly hfId: string };
  readonly [field: string]: unknown;
}

/** A body as the service stores it: floats lose a digit, gaps become null, and the host is somebody else's. */
export function storeRun(body: Body, issues: readonly string[], suspicious: boolean): Run {
  const { hfId, hardware, engineName, quantization, backend = null, engineFlags, ...rest } = body;
  const run = {
    id: `c${randomBytes(12).toString("hex")}`,
    status: suspicious ? "SUSPICIOUS" : "APPROVED",
    suspiciousReason: suspicious ? "over 10 times the decode ceiling" : null,
    verifiedRun: issues.length === 0,
    verificationIssues: issues,
    createdAt: new Date().toISOString(),
    ...{ ttftMs: null, tokSPrefill: null, tokSTotal: null, peakVramGb: null, notes: null },
    ...rest,
    model: { hfId },
    hardware: { ...hardware, ...(hardware.hwClass === "DISCRETE_GPU" && { cpu: null, ramGb: 15 }), gpuSlots: [] },
    engine: { engineName, quantization, backend },
    engineFlags: engineFlags ?? { commandSnippet: "" },
    user: { id: "cuser", verified: false },
  };
  return JSON.parse(JSON.stringify(run), (_key, value) =>
    typeof value === "number" ? Number(value.toPrecision(16)) : value,
  );
}

/** One page. The service caps `limit` without saying so. */
export function pageOf(key: string, runs: readonly Run[], query: URLSearchParams, mostRows: number): object {
  const [limit, offset] = [Math.min(Number(query.get("limit") ?? 20), mostRows), Number(query.get("offset") ?? 0)];
  return { [key]: runs.slice(offset, offset + limit), total: runs.length, limit, offset };
}

/** Public runs, fastest first. `hfId` matches any part of the id. */
export function ranking(runs: readonly Run[], query: URLSearchParams): Run[] {
  const part = query.get("hfId")?.toLowerCase() ?? "";
  const listed = runs.filter(
    ({ status = "APPROVED", model }) => status === "APPROVED" && model.hfId.toLowerCase().includes(part),
  );
  return listed.sort((a, b) => b.tokSOut - a.tokSOut).map((run, at) => ({ ...run, rank: at + 1 }));
}
