export { type TorchArm, torchArmSchema } from "./arm.js";
export { type TorchSettings, torchSettingsSchema } from "./settings.js";
export { type TensorDtype, type TensorWorkloadSpec, tensorDtypeSchema, tensorWorkloadSchema } from "./tensors.js";
