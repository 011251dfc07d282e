import * as endpoint from "@lanegate/endpoint";
import * as kvTraffic from "@lanegate/kv-traffic";
import * as localmaxxing from "@lanegate/localmaxxing";
import * as report from "@lanegate/report";
import { expect, it } from "vitest";

const NAMES = `benchEndpoint benchPath candidateDigest createClient identifyAbba identifyServer judgeAbba judgeLegSummaries
  loadSuite observeAbba parseMetrics planAbba readBench requestWarnings servedModel serverRoot startServer sumMetric withServer
  changeRows compareEndpoints comparisonPath judgeComparison observeComparison parseServer planComparison publicServer
  readComparison seededText serverDifferences
  judgeKv judgeKvRehearsal planKv readKvEvidence rehearseKv runKv
  buildPayload checkAgainstEvidence describeHardware fetchCanonicalPrompt readPayload readStanding submitRecord writePayload
  checkTemplate commandLineOf fillServer findCapacity planEndpointTune readEndpointTune restoreTimes sizeKv tuneEndpoint tuneReport
  renderReport reportCampaign reportFile writeReport`;
const exported = { ...endpoint, ...kvTraffic, ...localmaxxing, ...report };

it.each(NAMES.split(/\s+/))("%s names a wrong argument", async (name) => {
  for (const wrong of [null, true, Symbol("wrong"), [1]]) {
    const outcome = await (async () => exported[name](wrong, wrong, wrong))().catch((error) => error);
    expect(outcome, String(wrong?.toString())).toMatchObject({ kind: "input", code: expect.any(String) });
  }
});
