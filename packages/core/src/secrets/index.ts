export { isPlaceholder, isSecret } from "./names.js";
export {
  dataRedactor,
  outputRedactor,
  publicFields,
  publicUrl,
  type Redact,
  redactor,
  SHORTEST_SECRET,
  secretsOfFields,
} from "./redact.js";
export { keepsSecretsOut, secretFaults } from "./refuse.js";
