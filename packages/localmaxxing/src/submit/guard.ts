import { faultText } from "@lanegate/core";
import { isLoopbackUrl } from "@lanegate/schema";
import { isRandomWeightRun } from "../assemble/provenance.js";
import { LocalMaxxingError } from "../errors.js";
import { checkPayload } from "../payload/check.js";
import type { Payload } from "../payload/schema.js";

/** The payload, if it may go to this service at all. Decided before anything is sent. */
export function admit(value: unknown, url: string): Payload {
  const { payload, faults } = checkPayload(value);
  if (payload === null) {
    throw new LocalMaxxingError("bad_payload", faults.map(faultText).join("\n"));
  }
  if (isRandomWeightRun(payload) && !isLoopbackUrl(url)) {
    throw new LocalMaxxingError(
      "random_weights",
      "this run measured a demo model with random weights, so it can go only to a service on this machine",
    );
  }
  return payload;
}
