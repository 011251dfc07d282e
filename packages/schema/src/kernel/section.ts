import { z } from "zod";

export const kernelSectionSchema = z.strictObject({});
