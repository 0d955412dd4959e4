export { OmaError } from "./errors";
export { openSession } from "./library/session";
export type * from "./library/types";
