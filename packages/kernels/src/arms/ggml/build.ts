/** Finds ggml's libraries in a build of llama.cpp. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { didYouMean } from "@lanegate/core";
import { resolveUserPath } from "@lanegate/host";
import { KernelError } from "../../errors.js";

/** Where a checkout, a build folder, an install prefix and an unpacked release keep them. */
const PLACES = ["", "bin", "lib", "lib64", "build/bin"];
const LIBRARY = /^libggml-([a-z]+)(-[\w.]+?)?\.so((?:\.\d+)*)$/;
/** They serve other backends' devices, or none of this machine. */
const NOT_BACKENDS = ["base", "rpc"];

export interface Build {
  /** The path of libggml-base. */
  readonly base: string;
  /** By each backend's name, its libraries: the CPU's may come once for each generation of processors. */
  readonly backends: ReadonlyMap<string, readonly string[]>;
  /** The backend that the user named. */
  readonly chosen: string | undefined;
}

/** `kernel` is a folder or any file in it, with perhaps a backend: `~/llama.cpp/build:vulkan`. */
export function findBuild(kernel: string, baseDir: string): Build {
  const [, written = kernel, named] = /^(.+):([a-z]+)$/i.exec(kernel) ?? [];
  const path = resolveUserPath(written, baseDir);
  if (!existsSync(path)) {
    refuse(`there is no ${path}. Name two builds of llama.cpp, as in --control old/build --candidate new/build`);
  }
  const folder = statSync(path).isDirectory() ? path : dirname(path);
  const places = [...PLACES, "../lib"].map((place) => join(folder, place));
  const libraries = places
    .slice(0, basename(folder) === "bin" ? undefined : -1)
    .map(librariesIn)
    .find((each) => each.has("base"));
  const [base] = libraries?.get("base") ?? [];
  if (libraries === undefined || base === undefined) {
    refuse(`${written} holds no libggml-base.so. Build llama.cpp with -DBUILD_SHARED_LIBS=ON, which is its default`);
  }
  const backends = new Map([...libraries].filter(([name]) => !NOT_BACKENDS.includes(name)));
  const ofFile = LIBRARY.exec(basename(path))?.[1];
  // One of the CPU's generations, if that is what was named.
  if (ofFile !== undefined && backends.has(ofFile)) backends.set(ofFile, [path]);
  const chosen = named?.toLowerCase() ?? (backends.has(ofFile ?? "") ? ofFile : undefined);
  if (chosen !== undefined && !backends.has(chosen)) {
    const names = [...backends.keys()];
    refuse(`${written} has no ${chosen} backend${didYouMean(chosen, names) || `; it has ${names.join(", ")}`}`);
  }
  return { base, backends, chosen };
}

/** A folder that was built in for long keeps older versions beside the present one, which has the shortest name too. */
function librariesIn(dir: string): Map<string, string[]> {
  const libraries = new Map<string, string[]>();
  const seen = new Set<string>();
  for (const name of statSync(dir, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(dir).sort() : []) {
    const [, backend, variant = ""] = LIBRARY.exec(name) ?? [];
    if (backend === undefined || seen.has(backend + variant)) continue;
    seen.add(backend + variant);
    libraries.set(backend, [...(libraries.get(backend) ?? []), join(dir, name)]);
  }
  return libraries;
}

function refuse(message: string): never {
  throw new KernelError("input", "invalid_arm", message);
}
