import type { Variables } from "./environment";

/** A shell string, or an argument list that no shell sees. */
export type Command = string | string[];

export interface Invocation {
  program: string;
  argv: string[];
  /** To be set for it. */
  variables?: Variables;
}
