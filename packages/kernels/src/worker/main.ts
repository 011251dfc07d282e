import { createHandlers } from "./handlers.js";
import { serve } from "./serve.js";

const REPLY_FD = 3;

await serve(process.stdin, REPLY_FD, createHandlers());
// A thread that a kernel left running must not keep the worker alive.
process.exit(0);
