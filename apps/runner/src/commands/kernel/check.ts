import { checkKernel } from "@lanegate/kernels";
import type { Action } from "../../action.js";
import { printFindings } from "./print.js";
import { type KernelFlags, readRequest } from "./section.js";

export const check: Action<KernelFlags> = async (invocation) => {
  const { section, options } = await readRequest(invocation);
  const withControl = invocation.args.length > 0 || invocation.options.control !== undefined;
  const result = await checkKernel(section, { ...options, withControl });
  return { verdict: result.verdict, json: result, text: printFindings(result) };
};
