import { z } from "zod";

export const preflightSectionSchema = z.strictObject({});
