export * from "./file.js";
export { type AbortCause, type CheckResult, type JournalEntry, journalEntrySchema } from "./journal.js";
export * from "./ledger.js";
export * from "./packet.js";
export * from "./record.js";
export * from "./stage.js";
export * from "./version.js";
