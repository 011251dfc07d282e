import { z } from "zod";

export const torchSettingsSchema = z.strictObject({
  python: z
    .string()
    .min(1)
    .optional()
    .describe("The interpreter that has your PyTorch. By default $LANEGATE_PYTHON, else python3"),
  device: z
    .enum(["xpu", "cuda", "cpu"])
    .optional()
    .describe("Where the tensors live. By default the first of xpu, cuda and cpu that PyTorch finds"),
});
export type TorchSettings = z.infer<typeof torchSettingsSchema>;
