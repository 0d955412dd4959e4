import type { AgentEvent, AgentFailure, FailureKind } from "./interpreter";
import { resetTimeIn } from "./reset-times";

/** How many failures in a row it takes before one means something. */
const STREAKS: Partial<Record<FailureKind, { length: number; means: "hopeless" | "struggling" }>> = {
  // The first refusal may be an expired token, and the second may have raced its refresh.
  auth: { length: 3, means: "hopeless" },
  account: { length: 3, means: "hopeless" },
  "usage-limit": { length: 3, means: "hopeless" },
  "rate-limit": { length: 3, means: "struggling" },
  outage: { length: 4, means: "struggling" },
};

/** These say more than an HTTP status does: an empty account may come as a 400 or as a 429. */
const DECISIVE_WORDS: [FailureKind, RegExp][] = [
  [
    "usage-limit",
    /usage.limit|hit your [\w -]{0,20}limit|(?:hour|daily|weekly|session) limit reached|exhausted your [\w ]{0,20}(?:quota|capacity)|free allocated quota exceeded|daily quota/i,
  ],
  [
    "account",
    /credit balance|out of credits|insufficient (?:credits|balance|funds)|spend cap|upgrade to plus|insufficient.quota|^quota exceeded\. check your plan|disabled organization|organization has been disabled|account (?:is|has been) (?:on hold|suspended|deactivated)/i,
  ],
  ["context", /prompt is too long|context.(?:window|length)|input token count.{0,40}exceeds/i],
];
const HTTP_STATUS = /\b(?:status(?: code)?|code|HTTP|API Error|failed with)"?:? ?([45]\d\d)\b/i;
const VAGUER_WORDS: [FailureKind, RegExp][] = [
  ["rate-limit", /rate.limit|too many requests|resource.exhausted|quota.exceeded|exceeded your [\w ]{0,20}quota/i],
  [
    "auth",
    /missing environment variable|unauthori[sz]ed|unauthenticated|authentication.(?:error|failed)|(?:invalid|incorrect|missing).api.key|api.key.(?:not.valid|invalid|expired)|not logged in|(?:log|sign) in again/i,
  ],
  [
    "outage",
    /overloaded|at capacity|high demand|service unavailable|internal server error|bad gateway|stream disconnected|connection error|fetch failed/i,
  ],
];

/** Only for a CLI's own error messages: the model's words and a tool's output can say anything. */
export function failureOf(message: string, status?: unknown): AgentFailure {
  const kindIn = (words: [FailureKind, RegExp][]): FailureKind | undefined =>
    words.find(([, pattern]) => pattern.test(message))?.[0];
  const kind =
    kindIn(DECISIVE_WORDS) ??
    kindOfStatus(status ?? Number(HTTP_STATUS.exec(message)?.[1])) ??
    kindIn(VAGUER_WORDS) ??
    "other";
  const resetsAt = kind === "usage-limit" ? resetTimeIn(message, Date.now()) : undefined;
  return resetsAt === undefined ? { kind, message } : { kind, message, resetsAt };
}

function kindOfStatus(status: unknown): FailureKind | undefined {
  if (status === 401 || status === 403) return "auth";
  if (status === 402) return "account";
  if (status === 429) return "rate-limit";
  return typeof status === "number" && status >= 500 ? "outage" : undefined;
}

/** What it means that a request has failed this many times in a row. */
export function streakEvent(failure: AgentFailure, length: number): AgentEvent[] {
  const streak = STREAKS[failure.kind];
  return streak && length >= streak.length ? [{ type: streak.means, failure }] : [];
}

/** Follows a CLI's retries of one request, which can last minutes, to say early what they mean. */
export class RetryStreak {
  #kind: FailureKind = "other";
  #length = 0;

  retried(failure: AgentFailure): AgentEvent[] {
    this.#length = failure.kind === this.#kind ? this.#length + 1 : 1;
    this.#kind = failure.kind;
    return [
      { type: "notice", text: failure.message },
      { type: "error", failure },
      ...streakEvent(failure, this.#length),
    ];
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
