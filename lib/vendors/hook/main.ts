// The hook that Claude Code, Codex and Qwen Code run after a tool call, and when the agent wants to stop. They share
// one protocol. Bundled as dist/hook.js.
import { json } from "node:stream/consumers";
import { MAILBOX_VARIABLE, type Reader, takeMail } from "./mailbox";

interface HookEvent {
  hook_event_name: string;
  /** Set inside a subagent. */
  agent_id?: string;
}

async function main(): Promise<void> {
  const event = (await json(process.stdin)) as HookEvent;
  const [folder, reader] = [process.env[MAILBOX_VARIABLE], readerOf(event)];
  const text = folder && takeMail(folder, reader);
  if (!text) return;
  const context = { hookSpecificOutput: { hookEventName: event.hook_event_name, additionalContext: text } };
  // Blocking the stop gives the agent one more turn, in which it reads the reason.
  process.stdout.write(JSON.stringify(reader.role === "stopping" ? { decision: "block", reason: text } : context));
}

function readerOf({ hook_event_name: name, agent_id: id }: HookEvent): Reader {
  if (id) return { role: "subagent", id };
  return { role: name === "Stop" ? "stopping" : "working" };
}

void main();
