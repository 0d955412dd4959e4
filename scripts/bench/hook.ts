// What the hook that carries messages adds to each tool call of an agent.
import { type Bench, CLAUDE_RESULT, medians, ms, type Row } from "./bench";

const CALLS = 200;
const GOAL_MS = 50;
const EVENT = JSON.stringify({ hook_event_name: "PostToolUse", tool_response: "output ".repeat(1000) });

export async function hook(bench: Bench): Promise<Row[]> {
  bench.write("event.json", EVENT);
  // A Claude Code that makes some tool calls, and runs the hook from its --settings after each, in a shell.
  const claude = `const { execSync } = require("node:child_process");
    const { hooks } = JSON.parse(process.argv.at(-1).replace("--settings=", ""));
    const calls = Number(require("node:fs").readFileSync("calls", "utf8"));
    for (let call = 0; call < calls; call++) execSync(hooks.PostToolUse[0].hooks[0].command + " <event.json");
    console.log(${JSON.stringify(CLAUDE_RESULT)});`;
  bench.program("claude", `exec node ${bench.write("claude.cjs", claude)} "$@"`);
  const agentWith = (calls: number) => (): number => {
    bench.write("calls", String(calls));
    return bench.time([...bench.oma, "agent", "spawn", "dev", "Work"]);
  };
  const { busy, bare } = await medians(5, { busy: agentWith(CALLS), bare: agentWith(0) });
  const each = (busy - bare) / CALLS;
  const goal = { text: `under ${GOAL_MS} ms`, met: each < GOAL_MS };
  return [{ work: "the message hook, per tool call", oma: ms(each), peer: "", result: "", goal }];
}
