import { type Command, Option } from "commander";
import { attach } from "../../action.js";
import { list, wholeNumber } from "../../arguments.js";
import { withCorpusOptions } from "../fixtures/corpus-options.js";
import { withSearchOptions } from "../search/define.js";

const KERNEL = "a built-in kernel's name, a .c, .cu or .cl file, file.py:function or library.so:namespace::op";

export function defineKernel(program: Command): void {
  const group = program.command("kernel").description("check, time and tune a kernel before its campaign");

  const check = group
    .command("check")
    .description("check that a kernel's outputs are right")
    .option("--kernel <kernel>", KERNEL)
    .addOption(synonym("candidate", "kernel"))
    .option("--control <kernel>", "compare with this kernel too");
  attach(withLaneOptions(check), async () => (await import("./check.js")).check);

  const bench = group
    .command("bench")
    .description("time a candidate against a control; never counts as evidence")
    .option("--candidate <kernel>", KERNEL)
    .addOption(synonym("kernel", "candidate"));
  attach(withTimingOptions(bench), async () => (await import("./bench.js")).bench);

  const tune = group
    .command("tune")
    .description("sweep a kernel's parameters, drop inexact variants and print the winner")
    .option("--kernel <kernel>", `${KERNEL} (default: tuned)`)
    .addOption(synonym("candidate", "kernel"))
    .option("--param <name=values>", "a define and its values, such as BLOCK=64,128,256; repeatable", repeated);
  attach(withSearchOptions(withTimingOptions(tune), "none"), async () => (await import("./tune.js")).tune);
}

function synonym(flag: string, of: string): Option {
  return new Option(`--${flag} <kernel>`, `the same as --${of}`).conflicts(of);
}

function withTimingOptions(command: Command): Command {
  command
    .option("--control <kernel>", "the incumbent (default: a problem's reference, or the built-in control)")
    .optionsGroup("Timing:")
    .option("--mode <mode>", "graph or eager (default: graph where the device has it)")
    .option("--blocks <n>", "A-B-B-A blocks (default: 15 in bench, 9 in tune)", wholeNumber(1))
    .option("--cycles <n>", "cycles of a timed arm (default: about 25 ms of them)", wholeNumber(1))
    .option("--calls <n>", "calls of a cycle (default: 47, fewer at large shapes)", wholeNumber(1));
  return withLaneOptions(command);
}

function withLaneOptions(command: Command): Command {
  command
    .argument("[campaign]", "a campaign file whose `kernel` section the flags then change")
    .optionsGroup("The problem:")
    .option("--problem <file>", "a Python file with cases, inputs and reference (default: the built-in gather)")
    .option(
      "--size <name=value>",
      "overrides a size in every case; 1,16,64 gives a case for each; repeatable",
      repeated,
    )
    .option("--accuracy <[output=]rule>", "rounding, exact or allclose (default: rounding); repeatable", repeated)
    .option("--rtol <number>", "allclose's relative tolerance (default: 1e-4 for float32, else 1e-2)", Number)
    .option("--atol <number>", "its absolute tolerance (the same default)", Number)
    .optionsGroup("Where:")
    .option("--device <kind>", "xpu, cuda or cpu (default: the first that PyTorch finds)")
    .option("--backend <backend>", "cpu, cuda, opencl or torch (default: what the kernel's file tells, or cpu)")
    .option("--devices <ids>", "cards by index, PCI address or UUID, with commas between", list)
    .option("--python <path>", "the interpreter that has your PyTorch")
    .option("--threads <n>", "the most threads of a built-in kernel or PyTorch on the CPU", wholeNumber(1))
    .optionsGroup("The gather's inputs:")
    .option("--op <op>", "gather or gather-finalize (default: gather)")
    .option("--fixtures <dir>", "a corpus from `fixtures generate` (default: one is made, and cached)")
    .option("--recipe <recipe>", "hardened or laguna-m8-v1 (default: hardened)");
  return withCorpusOptions(command)
    .optionsGroup("The kernel:")
    .option("-D, --define <name=value>", "a macro or parameter; repeatable", repeated)
    .option("--flags <flags>", "compiler flags, such as '-march=native -O2'")
    .option("--entry <name>", "its function (default: moe_gather or moe_gather_finalize)")
    .option("--grid <extents>", "groups, such as 'tokens,ceil(hidden/512)' (default: tokens)")
    .option("--block <extents>", "items of a group (default: 256)")
    .option("--route-maps <which>", "canonical if it takes only the map 0, 1, 2, ... (default: any)")
    .optionsGroup("Other:")
    .option("--nan <rule>", "between two arms, compare NaNs by class or bits (default: class, or the campaign's rule)")
    .option("--timeout <duration>", "after which a silent kernel counts as hung (default: 20s)")
    .option("--set <key=value>", "any key of the `kernel` section, such as memory_limit=2GiB; repeatable", repeated);
}

function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
