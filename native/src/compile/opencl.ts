import { dirname, isAbsolute } from "node:path";
import { addon } from "../addon/load.js";
import { findDevice } from "../device/list.js";
import { type Compiler, defineFlags, markedText } from "./compiler.js";

export const openclCompiler: Compiler = {
  describe({ index = 0 }) {
    const { architecture, driverVersion } = findDevice("opencl", index);
    return `${architecture} ${driverVersion ?? ""}`.trim();
  },

  compile(source, { index = 0 }) {
    const flags = source.flags ?? [];
    // Drivers split their one string of options differently, so defines go into the text.
    const defines = Object.entries(source.defines ?? {}).map(([name, value]) => `#define ${name} ${value}\n`);
    const dir = dirname(source.path);
    const hasIncludes = isAbsolute(source.path) && /^\s*#\s*include/m.test(source.text);
    const includes = hasIncludes ? ["-I", /\s/.test(dir) ? `"${dir}"` : dir] : [];
    const { binary, log, parameters } = addon().compileOpencl(
      index,
      defines.join("") + markedText(source),
      [...includes, ...flags].join(" "),
      source.entry,
    );
    // NVIDIA's driver says this of every kernel.
    const said = log.replace(/^.*is a kernel, so overriding noinline attribute.*\n?/gm, "");
    return { binary, log: said, parameters: parameters ?? undefined, flags: [...defineFlags(source), ...flags] };
  },
};
