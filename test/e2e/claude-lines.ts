// Shell lines that print what Claude Code does, for the prompts of `Project.withClaude`.

export const say = (event) => `echo '${JSON.stringify(event)}'`;

/** The model costs a dollar for a million tokens of input. */
export const spend = (tokens, id = "m1") =>
  say({ type: "assistant", message: { id, model: "claude-haiku-4-5", usage: { input_tokens: tokens } } });

export const callTool = (input) =>
  say({ type: "assistant", message: { content: [{ type: "tool_use", id: "t1", name: "Bash", input }] } });

export const endTurn = (result, fields = {}) => say({ type: "result", subtype: "success", result, ...fields });

export const inBackground = (...descriptions) =>
  say({
    type: "system",
    subtype: "background_tasks_changed",
    tasks: descriptions.map((description) => ({ description })),
  });

/** Exits as Claude Code does at a usage limit that resets in so many seconds. */
export function hitLimit(seconds) {
  const event = say({ type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: "RESET" } });
  const result = endTurn("Limit reached", { is_error: true, api_error_status: 429 });
  return `${event.replace('"RESET"', `'$(($(date +%s) + ${seconds}))'`)}; ${result}; exit 1`;
}
