import { argument, checkArguments, publicUrl } from "@lanegate/core";
import { EndpointError } from "../errors.js";

/** A server's root, with no `/v1` and no final slash, from any of the ways in which people write its address. */
export function serverRoot(address: string): string {
  checkArguments("serverRoot", { address: [argument.text, address] });
  const url = parseAddress(address);
  const path = url.pathname.replace(/\/+$/, "").replace(/\/v1(?:\/(?:chat\/completions|completions|models))?$/, "");
  return url.origin + path;
}

function parseAddress(address: string): URL {
  const text = address.trim();
  // A URL parser reads a bare number as the address of some other host.
  if (/^:?\d+(?:\/|$)/.test(text))
    throw new EndpointError("bad_url", "a port alone is not a server's URL; write its host too, as in localhost:8000");
  const full = text.includes("://") ? text : `http://${text}`;
  // Checked on the text, so that a malformed address with a key in it is not echoed either.
  if (/^\w+:\/\/[^/]*@|\?/.test(full)) {
    throw new EndpointError(
      "bad_url",
      "a server's URL takes no user, password or query; keys come from the environment",
    );
  }
  if (!/^https?:\/\//i.test(full) || !URL.canParse(full)) {
    throw new EndpointError(
      "bad_url",
      `\`${publicUrl(text)}\` is not a server's URL; expected one such as http://127.0.0.1:8000`,
    );
  }
  return new URL(full);
}
