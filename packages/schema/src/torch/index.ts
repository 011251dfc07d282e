export type { CapturedTensor, SeededTensor, TorchArgument } from "./section.js";
export { type TensorDtype, tensorDtypeSchema } from "./tensors.js";
