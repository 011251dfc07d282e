import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";

export const LIBRARY_NAME = /\.so(?:\.\d+)*$/;

const OF_THE_SYSTEM =
  /^\/(?:(?:usr\/)?lib(?:32|64)?|usr\/local\/(?:cuda|nvidia)[^/]*|opt\/(?:cuda|intel|nvidia|rocm|amdgpu)[^/]*|nix\/store|run|dev)\//;
const OF_PYTHON = /\/(?:site-packages|dist-packages|lib-dynload)\//;
/** What compilers make from source that is hashed, and keep for the next time. */
const OF_A_CACHE =
  /\/(?:torch_extensions|torchinductor_[^/]*|lanegate\/solutions\/[0-9a-f]{24}|\.triton|\.tilelang|\.cache\/(?:flashinfer|tvm-ffi|pocl|vllm))\//;
const CACHE_VARIABLE = /^(?:TORCH_EXTENSIONS_DIR|\w+_CACHE_DIR)$/;

/** Whether a library is the user's, and so is bound by its bytes. What is installed is bound by its version. */
export function isOwnLibrary(path: string, env: NodeJS.ProcessEnv): boolean {
  if ([OF_THE_SYSTEM, OF_PYTHON, OF_A_CACHE].some((pattern) => pattern.test(path))) return false;
  const caches = Object.entries(env).flatMap(([name, dir]) =>
    dir && CACHE_VARIABLE.test(name) ? [join(dir, "/")] : [],
  );
  if (caches.some((dir) => path.startsWith(dir))) return false;
  return !isCondas(path) && (isWritable(path) || isWritable(dirname(path)));
}

function isCondas(path: string): boolean {
  const places = [...path.matchAll(/\/(?:lib|lib64|targets|[\w-]+-conda-linux-gnu)(?=\/)/g)];
  return places.some(({ index }) => existsSync(join(path.slice(0, index), "conda-meta")));
}

/** A cluster's modules may lie anywhere, but their users cannot replace them. */
function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
