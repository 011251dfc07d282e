import { checkValue } from "@lanegate/core";
import { expect, it } from "vitest";
import { campaignSchema } from "./file.js";

const faultsOf = (keys) => checkValue(campaignSchema, { lane: "a", kernel: { candidate: "tuned" }, ...keys }).faults;

it.each([
  { checks: { auth: "HF_TOKEN=hf_abcdefgh pytest" } },
  { checks: [{ run: "run-tests --api-key hunter22" }] },
  { preflight: { server_pid_command: "PASSWORD=hunter22 pid-of" } },
  { kernel: { candidate: "tuned", launcher: ["env", "MY_API_KEY=hunter22"] } },
])("refuses the secret in %j", (keys) => {
  expect(faultsOf(keys)).toEqual([expect.objectContaining({ message: expect.stringContaining("spell out a key") })]);
});

it.each([
  "HF_TOKEN=$TOKEN pytest",
  "HF_TOKEN=`cat ~/.hf_token` OPENAI_API_KEY=dummy pytest",
  "./t | grep -q 'PASS: exact'",
  "mlir-opt --pass canonicalize | sort --key=2,2",
  "docker build --secret id=hf,env=HF_TOKEN .",
  'run-tests --api-key "$KEY"',
  "pytest -q -k 'token and key' tests/test_auth.py",
  "FUSED_PASS=1 cargo test --workspace\nruff check . | sort --key 2",
])("takes the check %j", (check) => expect(faultsOf({ checks: [check] })).toBeUndefined());
