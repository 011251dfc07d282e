import { counted, grouped } from "@lanegate/core";
import { sumOfAll } from "../counts.js";
import { accountingFaults } from "./accounting.js";
import { type Case, type Finding, listed, notReached, type StageCase } from "./case.js";
import { reuseOf } from "./reuse.js";

/** Did the prefix come back from host memory? Neither a count of cached tokens nor a copy to the host says so. */
export function hostRestore(facts: Case): Finding {
  const changed = facts.stage("changed");
  if (changed === undefined || changed.requests.length === 0 || facts.run?.stopped) return notReached(facts, "changed");
  const { branches, hit, missed } = reuseOf(facts);
  const { telemetry } = changed;
  const bytes = changed.main_kv_h2d_bytes ?? sumOfAll(branches.map(({ host_bytes }) => host_bytes ?? null));
  const tokens = telemetry.restored_tokens ?? sumOfAll(branches.map(({ host_tokens }) => host_tokens ?? null));
  const restored = hit.filter(({ from_host }) => from_host).map(({ id }) => id);
  const finding = (verdict: Finding["verdict"], reason: string, claim: "request" | "group" | null = null): Finding => ({
    verdict,
    reason,
    observed: { claim, requests: restored, h2d_bytes: bytes, tokens, restores: telemetry.restores },
    threshold: { above: 0 },
  });
  // Tokens that only passed through the host, on their way from storage, are in the bytes too.
  const amounts =
    tokens === 0 ? [] : [bytes && `${grouped(bytes)} bytes`, tokens && `${grouped(tokens)} tokens`].filter(Boolean);
  const amount = amounts.join(", ") || (telemetry.restores ? counted(telemetry.restores, "saved prompt") : "");

  const fromStorage = telemetry.storage_tokens ?? 0;
  if (fromStorage > (tokens ?? 0)) {
    const sources = `${grouped(fromStorage)} tokens came from a disk or another machine`;
    return finding("fail", `${sources}, and ${tokens ? `only ${grouped(tokens)}` : "none"} from host memory`);
  }
  if (restored.length > 0) {
    return finding(
      "pass",
      `${listed(restored)} came back from host memory${amounts.length > 0 ? ` (${amount})` : ""}`,
      "request",
    );
  }
  if (hit.length > 0 && hit.every(({ from_host }) => from_host === false)) {
    return finding(
      "fail",
      missed.length > 0 ? "no branch was served from host memory" : "every branch found the prefix outside host memory",
    );
  }
  if (amount === "") {
    const external = telemetry.external_tokens;
    if (external && tokens === null && !changed.main_kv_d2h_bytes && facts.run?.server.host_capacity_bytes == null) {
      return finding("unknown", `a connector supplied ${grouped(external)} tokens, but does not say from which tier`);
    }
    // On llama-server the first branch can only have missed if nothing was restored for it.
    const isCertain =
      facts.engine === "llama-server" && missed.some((branch) => branch === branches[0]) && !facts.onlyOneCanHit;
    if ([bytes, tokens, telemetry.restores].includes(0) || isCertain)
      return finding("fail", "nothing came back from host memory");
    return finding("unknown", "nothing that was read says which tier served the branches");
  }

  const moved = `${amount} came back from host memory`;
  const doubt = doubtOf(facts, changed);
  if (missed.length === branches.length) return finding("fail", `${moved}, but no branch reused the prefix`);
  if (doubt !== null) return finding("unknown", `${moved}, but ${doubt}`);
  if (missed.length > 0 && tokens !== null && tokens < (facts.minCachedTokens ?? 0)) {
    return finding("fail", `only ${moved}, and a branch computed the rest`);
  }
  return finding("pass", `${moved} while only the branches ran; claimed for the group`, "group");
}

/** Why a counter of the whole server might not be the branches' doing. */
function doubtOf(facts: Case, { telemetry }: StageCase): string | null {
  if (accountingFaults(facts, "changed").length > 0) return "the server's counts show more than the branches";
  if (telemetry.gaps.length > 0) return listed(telemetry.gaps);
  return telemetry.preemptions ? `${counted(telemetry.preemptions, "preemption")} may have caused that` : null;
}
