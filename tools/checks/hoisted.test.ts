import { expect, it } from "vitest";
import lock from "../../package-lock.json" with { type: "json" };

it("keeps no dependency inside a workspace, where an install from git would leave it out", () => {
  const nested = Object.entries(lock.packages).filter(
    ([path, { dev }]) => !dev && !path.startsWith("node_modules/") && path.includes("/node_modules/"),
  );
  expect(nested.map(([path]) => path)).toEqual([]);
});
