import { z } from "zod";

export const tensorDtypeSchema = z.enum([
  "bfloat16",
  "float16",
  "float32",
  "float64",
  "float8_e4m3fn",
  "float8_e5m2",
  "int8",
  "uint8",
  "int16",
  "int32",
  "int64",
  "bool",
]);
export type TensorDtype = z.infer<typeof tensorDtypeSchema>;
