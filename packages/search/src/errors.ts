import { LanegateError } from "@lanegate/core";

export type SearchErrorCode = "bad_search" | "search_changed";

export class SearchError extends LanegateError<SearchErrorCode> {
  override readonly name = "SearchError";

  constructor(code: SearchErrorCode, message: string, options?: ErrorOptions) {
    super("input", code, message, options);
  }
}
