import { checkKernel } from "@lanegate/kernels";
import type { Action } from "../../action.js";
import { printFindings } from "./print.js";
import { type KernelFlags, readRequest } from "./section.js";
import { onceOrWatching } from "./watch.js";

export const check: Action<KernelFlags> = async (invocation) => {
  const request = await readRequest(invocation);
  const withControl = invocation.args.length > 0 || invocation.options.control !== undefined;
  return onceOrWatching(invocation, request, async (options) => {
    const result = await checkKernel(request.section, { ...options, withControl });
    return { verdict: result.verdict, json: result, text: printFindings(result) };
  });
};
