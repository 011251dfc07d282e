import { type Command, Option } from "commander";
import { attach } from "../../action.js";
import { list, wholeNumber } from "../../arguments.js";
import { arithmeticOption, withCorpusOptions } from "../fixtures/corpus-options.js";
import { withSearchOptions } from "../search/define.js";

const KERNEL =
  "a built-in kernel's name, 'file.cu:function(arguments)' (or .c, .cpp, .cl, .sycl, .so), a llama.cpp build, file.py:function or library.so:namespace::op";
const WATCH = "judge again at every save, with the reference kept warm";

export function defineKernel(program: Command): void {
  const group = program.command("kernel").description("is a kernel right, and faster? Check, time and tune it");

  const check = group
    .command("check")
    .description("check that a kernel's outputs are right")
    .option("--kernel <kernel>", KERNEL)
    .addOption(synonym("candidate", "kernel"))
    .option("--control <kernel>", "compare with this kernel too")
    .option("--watch", WATCH);
  attach(withLaneOptions(check), async () => (await import("./check.js")).check);

  const bench = group
    .command("bench")
    .description("time a candidate against a control; never counts as evidence")
    .option("--candidate <kernel>", KERNEL)
    .addOption(synonym("kernel", "candidate"))
    .option("--counters", "profile both arms too, and show what a campaign's `counters` would find")
    .option("--trace <file>", "add a FlashInfer-Bench trace for each workload to this .jsonl file")
    .option("--watch", WATCH);
  attach(withTimingOptions(bench), async () => (await import("./bench.js")).bench);

  const tune = group
    .command("tune")
    .description("sweep a kernel's parameters, drop inexact variants and print the winner")
    .option("--kernel <kernel>", `${KERNEL} (default: tuned)`)
    .addOption(synonym("candidate", "kernel"))
    .option("--param <name=values>", "a define and its values, such as BLOCK=64,128,256; repeatable", repeated);
  attach(withSearchOptions(withTimingOptions(tune), "none"), async () => (await import("./tune.js")).tune);

  const suite = group
    .command("suite")
    .description("judge a folder of problems and solutions; goes on past crashes, and resumes")
    .argument("<dir>", "problem files, KernelBench problems or .json definitions")
    .option("--solutions <dir>", "where the solutions are (default: among the problems)")
    .addOption(new Option("--kernel <kernel>", "one kernel for all, such as torch.compile").conflicts("solutions"))
    .option("--control <kernel>", "what they are timed against, such as torch.compile (default: the reference)")
    .option("--size <name=value>", "overrides a size in the problems that have it; repeatable", repeated)
    .option("--accuracy <rule>", "rounding, exact or allclose (default: the problem's, or rounding)", repeated)
    .optionsGroup("The work:")
    .option("--out <dir>", "for the results and the report (default: DIR's name with -results)")
    .option("--untimed", "only check")
    .option("--jobs <n>", "items that are checked at once; timing is always one at a time", wholeNumber(1))
    .option("--fresh", "judge again what has a result already")
    .option("--list", "name the items, and judge nothing")
    .option("--only <name>", "judge this item, and write no report; repeatable", repeated)
    .option("--merge", "report the results that there are, and judge nothing")
    .optionsGroup("Where:")
    .option("--device <kind>", "xpu, cuda or cpu (default: the first that PyTorch finds)")
    .option("--devices <id>", "the card, by index, PCI address or UUID", list)
    .option("--python <path>", "the interpreter that has your PyTorch")
    .option("--threads <n>", "the most threads of PyTorch on the CPU", wholeNumber(1))
    .option("--timeout <duration>", "after which a silent solution counts as hung (default: 5min)")
    .option("--set <key=value>", "any key of the `kernel` section, such as timing.blocks=9; repeatable", repeated);
  attach(suite, async () => (await import("./suite.js")).suite);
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
    .option(
      "--problem <file>",
      "a problem file, a KernelBench problem, a .json definition or ggml:MUL_MAT (default: the built-in gather)",
    )
    .option("--workloads <file>", "the .jsonl cases of a FlashInfer-Bench or SOL-ExecBench definition")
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
    .addOption(arithmeticOption())
    .option("--fixtures <dir>", "a corpus from `fixtures generate` (default: one is made, and cached)")
    .option("--recipe <recipe>", "hardened or laguna-m8-v1 (default: hardened)");
  return withCorpusOptions(command)
    .optionsGroup("The kernel:")
    .option("-D, --define <name=value>", "a macro or parameter; repeatable", repeated)
    .option("--flags <flags>", "compiler flags, such as '-march=native -O2'")
    .option("--entry <name>", "its function (default: moe_gather or moe_gather_finalize)")
    .option("--grid <extents>", "groups, such as 'tokens,ceil(hidden/512)' (the gather's default: tokens)")
    .option("--block <extents>", "items of a group (the gather's default: 256)")
    .option("--route-maps <which>", "canonical if it takes only the map 0, 1, 2, ... (default: any)")
    .optionsGroup("Other:")
    .option("--nan <rule>", "between two arms, compare NaNs by class or bits (default: class, or the campaign's rule)")
    .option("--timeout <duration>", "after which a silent kernel counts as hung (default: 20s)")
    .option("--set <key=value>", "any key of the `kernel` section, such as memory_limit=2GiB; repeatable", repeated);
}

function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
