import { secretsIn } from "@lanegate/core";
import { sha256 } from "@lanegate/host";
import type { Campaign, Identities } from "@lanegate/schema";

// Commands, their environments and URLs can hold keys, and packets get published.
const PRIVATE_KEYS = /(^|\.)(env|environment|command|stop|launcher|headers|checks|\w*urls?)($|[.[])/;

const RELEVANT_VARIABLES =
  /^(LD_(PRELOAD|LIBRARY_PATH)$|PYTHONPATH$|GLIBC_TUNABLES$|(CUDA|CUBLAS|NVIDIA|NCCL|ZES?|ONEAPI|SYCL|UR_L0|IGC|NEO|CCL|OCL|POCL|OMP|KMP|MKL|ONEDNN|DNNL|PYTORCH|TORCH|TORCHINDUCTOR|TRITON|VLLM|SGLANG|GGML|LLAMA)_|LANEGATE_(PYTHON|OPENCL_LIBRARY)$)/;

/** Every value of the campaign under its path. Comments and layout are no part of it. */
export function campaignIdentities(campaign: Campaign): Identities {
  const identities: Identities = {};
  const visit = (value: unknown, path: string): void => {
    if (Array.isArray(value)) {
      for (const [at, item] of value.entries()) visit(item, `${path}[${at}]`);
    } else if (typeof value === "object" && value !== null) {
      for (const [key, item] of Object.entries(value)) visit(item, path === "" ? key : `${path}.${key}`);
    } else if (typeof value === "string" && PRIVATE_KEYS.test(path)) {
      identities[`campaign key ${path}`] = hidden(value);
    } else if (value !== undefined) {
      identities[`campaign key ${path}`] = value as Identities[string];
    }
  };
  visit({ ...campaign, $schema: undefined }, "");
  return identities;
}

/** The variables that steer loaders, drivers, compilers, thread pools and inference servers. */
export function environmentIdentities(env: NodeJS.ProcessEnv): Identities {
  const relevant = Object.entries(env).filter(([name]) => RELEVANT_VARIABLES.test(name));
  return Object.fromEntries(
    relevant.map(([name, value = ""]) => [
      `variable ${name}`,
      secretsIn([`${name}=${value}`]).length > 0 ? hidden(value) : value,
    ]),
  );
}

function hidden(value: string): string {
  return `sha256:${sha256(value)}`;
}
