import { homedir } from "node:os";
import { expect, it } from "vitest";
import { ownKeyOf, resolveLaunch } from "./launch.js";

const ENV = { MY_KEY: "k3y$value", VLLM_API_KEY: "secret", DB_PASS: "cache", MAX_TOKEN: "4096" };
const launchOf = (command) => resolveLaunch({ command }, 1, ENV);

it.each([
  [["s", "--api-key", "{env:MY_KEY}"], "k3y$value"],
  [["sh", "-c", 's --api-key "$MY_KEY"'], "k3y$value"],
  [["sh", "-c", `s --api-key=\${MY_KEY}`], "k3y$value"],
  [["sh", "-c", 's --api-key "$(cat key)"'], undefined],
  [["s"], undefined],
])("finds the server's own key in %j", (command, key) => expect(ownKeyOf(launchOf(command))).toBe(key));

it("knows the secrets that the server inherits, and takes no setting for one", () => {
  expect(launchOf(["s"]).secrets).toEqual(["k3y$value", "secret", "cache"]);
});

it("expands ~ where a shell would", () => {
  const { command, env } = resolveLaunch(
    { command: ["env", "X=~/z", "--model=~/m", "host:~/a"], env: { P: "~/a:~/b" } },
    1,
    {},
  );
  const home = homedir();
  expect([...command, env.P]).toEqual(["env", `X=${home}/z`, `--model=${home}/m`, "host:~/a", `${home}/a:${home}/b`]);
});
