// A server process for tests: `node server.mjs PORT [--api-key KEY]`. It loads for a moment, and has a child.
import { spawn } from "node:child_process";
import { createServer } from "node:http";

const child = spawn("sleep", ["600"], { stdio: "ignore" });
const readyAt = Date.now() + 150;
console.log(`started with ${process.argv.slice(2).join(" ")}`);
createServer((request, response) => {
  response.writeHead(Date.now() < readyAt ? 503 : 200);
  const signedIn = request.headers.authorization === `Bearer ${process.argv[4]}`;
  response.end(JSON.stringify({ pid: process.pid, child: child.pid, mode: process.env.MODE, signedIn }));
}).listen(Number(process.argv[2]), "127.0.0.1");
