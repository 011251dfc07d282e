import { z } from "zod";

export const endpointSectionSchema = z.strictObject({});
