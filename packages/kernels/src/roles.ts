export const ROLES = ["control", "candidate"] as const;
