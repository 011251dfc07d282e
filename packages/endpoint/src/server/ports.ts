import { connect } from "node:net";
import getPort from "get-port";

export function freePort(): Promise<number> {
  return getPort({ host: "127.0.0.1" });
}

const CONNECT_TIMEOUT_MS = 2000;

/** Whether anything accepts connections at this URL's host and port. */
export function isListening(address: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(address);
  const target = { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port || (protocol === "https:" ? 443 : 80)) };
  return new Promise((resolve) => {
    const socket = connect({ ...target, timeout: CONNECT_TIMEOUT_MS });
    const answer = (listening: boolean) => (): void => {
      socket.destroy();
      resolve(listening);
    };
    socket.once("connect", answer(true)).once("error", answer(false)).once("timeout", answer(false));
  });
}
