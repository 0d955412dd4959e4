import { windowsEvent } from "../events";
import { failureOf } from "../failures";
import type { AgentEvent, AgentFailure, FailureKind } from "../interpreter";
import { asAmount, asFields, asText, type Fields } from "../json-lines";
import { fromEpochSeconds } from "../reset-times";

/** Claude Code's names for an error, for why a turn ended, and for why a reply did. */
const KINDS = new Map<unknown, FailureKind>([
  ["authentication_failed", "auth"],
  ["cloud_credential_error", "auth"],
  ["billing_error", "account"],
  ["account_on_hold", "account"],
  ["oauth_org_not_allowed", "account"],
  ["verification_required", "account"],
  ["org_disabled_credential", "account"],
  ["usage_limit_reached", "usage-limit"],
  ["rate_limit", "rate-limit"],
  ["overloaded", "outage"],
  ["server_error", "outage"],
  ["prompt_too_long", "context"],
  ["refusal", "refusal"],
]);
const UNFINISHED_REPLIES: unknown[] = ["refusal", "max_tokens", "model_context_window_exceeded"];

export class ClaudeFailures {
  /** Names the error that the latest message from the "model" really was. */
  apiError: unknown;
  /** Set while the subscription refuses requests. Paid extra usage may serve them all the same. */
  #rejection?: Fields;

  readRateLimit(event: Fields): AgentEvent[] {
    const info = asFields(event.rate_limit_info);
    this.#rejection = info.status === "rejected" && !info.isUsingOverage ? info : undefined;
    const windows = [
      this.#rejection ? { ...info, utilization: 1 } : info,
      ...Object.values(asFields(info.unifiedWindows)).map(asFields),
    ];
    const measured = windows.filter(({ utilization }) => utilization !== undefined);
    const events = windowsEvent(
      measured.map(({ utilization, resetsAt }) => [Math.round(asAmount(utilization) * 1e4) / 100, resetsAt]),
    );
    return this.#rejection ? [...events, { type: "error", failure: this.ofApiError("usage limit reached") }] : events;
  }

  ofApiError(message: string): AgentFailure {
    return this.#classify(message || "API error", undefined, [this.apiError]);
  }

  ofRetry(event: Fields): AgentFailure {
    const status = asAmount(event.error_status);
    const message = `API error${status ? ` ${status}` : ""} (${asText(event.error)}) on try ${asAmount(event.attempt)}`;
    // Without a status, the request got no answer at all.
    return status
      ? this.#classify(message, status, [event.error])
      : { kind: KINDS.get(event.error) ?? "outage", message };
  }

  /** Nothing if the agent ended its turn itself. `subtype` says "success" for a failed request too. */
  ofResult(result: Fields): AgentFailure | undefined {
    const { is_error, subtype = "success", terminal_reason: ending = "completed", stop_reason: stop } = result;
    const names = [result.api_error, this.apiError, ending, stop];
    if (is_error || subtype !== "success") {
      const errors = Array.isArray(result.errors) ? result.errors.map(asText).join("; ") : "";
      return this.#classify(asText(result.result) || errors || asText(subtype), result.api_error_status, names);
    }
    if ((result.subtype ?? is_error ?? result.result) === undefined)
      return { kind: "other", message: "its result does not say how the turn ended" };
    const cause = ending === "completed" || ending === null ? UNFINISHED_REPLIES.find((one) => one === stop) : ending;
    if (cause === undefined) return undefined;
    return { kind: KINDS.get(cause) ?? "other", message: `its turn was cut short (${asText(cause)})` };
  }

  #classify(message: string, status: unknown, names: unknown[]): AgentFailure {
    const byWords = failureOf(message, status);
    const named = names.map((name) => KINDS.get(name)).find(Boolean);
    const kind = byWords.kind === "usage-limit" ? byWords.kind : (named ?? byWords.kind);
    const isLimit = kind === "usage-limit" || kind === "rate-limit" || kind === "other";
    if (!isLimit || !this.#rejection) return { ...byWords, kind };
    return { kind: "usage-limit", message, resetsAt: fromEpochSeconds(this.#rejection.resetsAt) ?? byWords.resetsAt };
  }
}
