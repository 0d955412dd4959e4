// How the vendors' APIs refuse. Codex's replies follow its source; the others are ones that the real CLIs recognise.

const inSeconds = (seconds) => Math.ceil(Date.now() / 1000) + seconds;
const A_WEEK_AWAY = 300_000;

export const anthropicError = (status, type, message, headers) => ({
  status,
  headers,
  body: { type: "error", error: { type, message } },
});

/** The headers that tell Claude Code how much of a subscription's window is used. */
export function claudeWindow(share, seconds, claim = "five_hour") {
  const status = share >= 1 ? "rejected" : share >= 0.9 ? "allowed_warning" : "allowed";
  const fields = {
    status,
    reset: inSeconds(seconds),
    "representative-claim": claim,
    "5h-status": status,
    "5h-reset": inSeconds(seconds),
    "5h-utilization": share,
    ...(status === "allowed_warning" && { "5h-surpassed-threshold": 0.9 }),
    "7d-reset": inSeconds(A_WEEK_AWAY),
    "7d-utilization": 0.4,
    "overage-status": "rejected",
    "overage-disabled-reason": "org_level_disabled",
  };
  return Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [`anthropic-ratelimit-unified-${key}`, value]),
  );
}

export function claudeLimit(seconds, claim) {
  const message = "This request would exceed your account's rate limit. Please try again later.";
  return anthropicError(429, "rate_limit_error", message, claudeWindow(1, seconds, claim));
}

export const codexWindow = (share, seconds) => ({
  "x-codex-primary-used-percent": share * 100,
  "x-codex-primary-window-minutes": 300,
  "x-codex-primary-reset-at": inSeconds(seconds),
  "x-codex-secondary-used-percent": 40,
  "x-codex-secondary-window-minutes": 10_080,
  "x-codex-secondary-reset-at": inSeconds(A_WEEK_AWAY),
});

export function codexLimit(seconds, { plan = "plus", reached } = {}) {
  const message = "The usage limit has been reached";
  return {
    status: 429,
    headers: { ...codexWindow(1, seconds), ...(reached && { "x-codex-rate-limit-reached-type": reached }) },
    body: { error: { type: "usage_limit_reached", message, plan_type: plan, resets_at: inSeconds(seconds) } },
  };
}

export const openaiError = (status, error, headers) => ({ status, headers, body: { error } });

export const failedResponse = (code, message) => ({
  events: [
    { type: "response.created", response: { id: "r" } },
    { type: "response.failed", response: { id: "r", status: "failed", error: { code, message } } },
  ],
});

export function googleError(code, status, message, details = {}) {
  const typed = Object.entries(details).map(([type, fields]) => ({
    "@type": `type.googleapis.com/google.rpc.${type}`,
    ...fields,
  }));
  return { status: code, body: { error: { code, status, message, details: typed } } };
}
