import { type ErrorKind, LanegateError } from "@lanegate/core";

const KINDS = {
  unknown_model: "input",
  bad_url: "input",
  bad_key: "input",
  bad_server: "input",
  bad_suite: "input",
  bad_result: "input",
  bad_request: "input",
  out_dir_used: "input",
  unreachable: "unavailable",
  timed_out: "unavailable",
  http_status: "unavailable",
  bad_reply: "unavailable",
  stream_error: "unavailable",
  stream_cut_short: "unavailable",
  port_taken: "unavailable",
  server_exited: "unavailable",
  server_not_ready: "unavailable",
  server_not_stopped: "unavailable",
} satisfies Record<string, ErrorKind>;

export type EndpointErrorCode = keyof typeof KINDS;

export class EndpointError extends LanegateError<EndpointErrorCode> {
  override readonly name = "EndpointError";
  /** With `http_status`: the status, and the body with the key removed. */
  readonly reply: { readonly status: number; readonly text: string } | undefined;

  constructor(
    code: EndpointErrorCode,
    message: string,
    options: ErrorOptions & Partial<Pick<EndpointError, "reply">> = {},
  ) {
    super(KINDS[code], code, message, options);
    this.reply = options.reply;
  }
}
