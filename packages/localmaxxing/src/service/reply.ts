import { z } from "zod";

export interface ServiceReply {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly text: string;
  /** `undefined` if the body is not JSON. */
  readonly json: unknown;
}

const messages = z.array(z.string());
const errorSchema = z.object({
  error: z.string().catch(""),
  details: z
    .object({ formErrors: messages.catch([]), fieldErrors: z.record(z.string(), messages).catch({}) })
    .catch({ formErrors: [], fieldErrors: {} }),
  fieldErrors: z.array(z.object({ field: z.string(), message: z.string() })).catch([]),
});

/** What an error body says. The service gives each fault in two forms; here each appears once. */
export function describeError(json: unknown): string {
  const body = errorSchema.safeParse(json).data;
  if (body === undefined) return "";
  const faults = new Set([
    ...body.details.formErrors,
    ...Object.entries(body.details.fieldErrors).flatMap(([field, list]) =>
      list.map((message) => `${field}: ${message}`),
    ),
    ...body.fieldErrors.map(({ field, message }) => `${field}: ${message}`),
  ]);
  return [body.error, ...faults].filter(Boolean).join("; ").slice(0, 2000);
}

export function describeReply({ status, headers, text, json }: ServiceReply): string {
  if (status >= 300 && status < 400)
    return `${status}, a redirect to ${headers.location ?? "nowhere"}, which is never followed`;
  if (/^\s*</.test(text)) return `${status} with a web page, not JSON`;
  return `${status}: ${describeError(json) || text.trim().slice(0, 200) || "an empty reply"}`;
}
