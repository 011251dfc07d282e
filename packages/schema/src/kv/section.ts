import { z } from "zod";

export const kvSectionSchema = z.strictObject({});
