import { failedEvent } from "./events";
import type { AgentEvent, AgentFailure } from "./interpreter";

type Kind = AgentFailure["kind"];

/** The first refusal may be an expired token, and the second may have raced its refresh. */
const REFUSALS_BEFORE_GIVING_UP = 3;
export const RATE_LIMITS_BEFORE_THROTTLED = 3;

const HTTP_STATUS = /\b(?:status(?: code)?|code|HTTP|API Error|failed with)"?:? ?([45]\d\d)\b/i;
const AUTH_WORDS =
  /missing environment variable|unauthori[sz]ed|unauthenticated|authentication.(?:error|failed)|(?:invalid|incorrect|missing).api.key|api.key.(?:not.valid|invalid|expired)|not logged in|(?:log|sign) in again/i;
const RATE_LIMIT_WORDS =
  /rate.limit|too many requests|resource.exhausted|usage limit|insufficient.quota|quota.exceeded|(?:exceeded|exhausted) your [\w ]{0,20}(?:quota|capacity)/i;

export function kindOfStatus(status: unknown): Kind {
  if (status === 401 || status === 403) return "auth";
  return status === 402 || status === 429 ? "rate-limit" : "other";
}

/** Only for a CLI's own error messages: the model's words and a tool's output can say anything. */
export function kindOfError(message: string): Kind {
  const kind = kindOfStatus(Number(HTTP_STATUS.exec(message)?.[1]));
  if (kind !== "other") return kind;
  if (RATE_LIMIT_WORDS.test(message)) return "rate-limit";
  return AUTH_WORDS.test(message) ? "auth" : "other";
}

/** Follows a CLI's retries of one request, which can last minutes, to say early what they mean. */
export class RetryStreak {
  #kind: Kind = "other";
  #length = 0;

  retried(kind: Kind, message: string): AgentEvent[] {
    this.#length = kind === this.#kind ? this.#length + 1 : 1;
    this.#kind = kind;
    const notice: AgentEvent = { type: "notice", text: message };
    if (kind === "auth" && this.#length === REFUSALS_BEFORE_GIVING_UP) return [notice, failedEvent(kind, message)];
    if (kind === "rate-limit" && this.#length === RATE_LIMITS_BEFORE_THROTTLED) return [notice, { type: "throttled" }];
    return [notice];
  }

  answered(): void {
    this.#length = 0;
  }
}

/** For a CLI that refuses to start: the last line of its stderr that matches is the reason. */
export function authFailureIn(stderr: string, pattern: RegExp): AgentFailure | undefined {
  const line = stderr.split("\n").findLast((candidate) => pattern.test(candidate));
  return line === undefined ? undefined : { kind: "auth", message: line.trim() };
}
