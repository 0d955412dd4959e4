// The plugin through which opencode takes messages. Bundled as dist/opencode-mail.mjs, and run inside opencode, which
// takes every export for a plugin.
import { MAILBOX_VARIABLE, type Reader, takeMail } from "../hook/mailbox";

interface BusEvent {
  type: string;
  properties: { info?: { id: string; parentID?: string } };
}

interface Hooks {
  event(input: { event: BusEvent }): Promise<void>;
  "tool.execute.after"(call: { sessionID: string }, result?: { output?: unknown }): Promise<void>;
  "shell.env"(input: unknown, shell: { env: Record<string, string> }): Promise<void>;
}

export async function omaMail(): Promise<Hooks> {
  const folder = process.env[MAILBOX_VARIABLE];
  const subagents = new Set<string>();
  return {
    async event({ event: { type, properties } }) {
      if (type.startsWith("session.") && properties.info?.parentID) subagents.add(properties.info.id);
    },
    async "tool.execute.after"({ sessionID: id }, result) {
      // The result of an MCP tool has another shape, so the mail waits for the next call.
      if (!folder || typeof result?.output !== "string") return;
      const reader: Reader = subagents.has(id) ? { role: "subagent", id } : { role: "working" };
      const text = takeMail(folder, reader);
      if (text) result.output += `\n\n${text}`;
    },
    // An opencode that the agent starts inherits this plugin, and must not take the agent's mail.
    async "shell.env"(_input, { env }) {
      env[MAILBOX_VARIABLE] = "";
    },
  };
}
