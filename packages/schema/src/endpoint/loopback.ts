/** Whether a URL names this machine. `0.0.0.0`, as a server prints its own address, does. */
export function isLoopbackUrl(url: string): boolean {
  return URL.canParse(url) && /^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(new URL(url).hostname);
}
