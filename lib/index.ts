export { OmaError } from "./errors";
export { openSession, type RunOptions, type RunResult, type Session, type SessionOptions } from "./library";
export type { SessionStatus, TaskStatus } from "./session/status";
