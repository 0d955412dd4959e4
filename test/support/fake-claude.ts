/**
 * Puts a `claude` on the sandbox's PATH that speaks Claude Code's stream. Its nth call leaves `call-n.argv` and
 * `call-n.prompt` in the project, and runs `script` in its workspace between the opening event and the result.
 */
export function fakeClaude(box, { script = ":", tokens = 100, result = {} } = {}) {
  const usage = { input_tokens: tokens, output_tokens: 0 };
  const closing = { type: "result", subtype: "success", is_error: false, result: "done", usage, ...result };
  box.write("../claude-result.json", `${JSON.stringify(closing)}\n`);
  box.program(
    "claude",
    `n=1; until mkdir "${box.root}/call-$n" 2>/dev/null; do n=$((n + 1)); done
printf '%s\\n' "$@" >"${box.dir}/call-$n.argv"
cat >"${box.dir}/call-$n.prompt"
printf '{"type":"system","subtype":"init","session_id":"00000000-0000-4000-8000-%012d"}\\n' "$n"
${script}
cat "${box.root}/claude-result.json"`,
  );
}
