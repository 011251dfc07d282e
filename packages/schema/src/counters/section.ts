import { z } from "zod";

export const countersSectionSchema = z.strictObject({});
