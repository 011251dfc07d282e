export { isLoopbackUrl } from "./loopback.js";
export { isSecretName, secretInCommand } from "./secrets.js";
export * from "./section.js";
export { type ServerSpec, serverSchema, storedServerSchema } from "./server.js";
