// A folder through which oma hands messages to a hook inside an agent CLI. A rename takes a message, so that of the
// hooks of tools that end together, exactly one gets it.
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Names the folder. A nested oma sets it anew, so that its agent cannot take the messages of the enclosing one. */
export const MAILBOX_VARIABLE = "OMA_MAILBOX";
export const UNREAD = ".unread";

/** Beyond about 10,000, the CLIs put a hook's output in a file, and show the model only its start. */
const MAX_BYTES_AT_ONCE = 9000;

/** A `message` is the user's, for the main agent. A `warning` is for every agent that is still at work. */
export type MailKind = "message" | "warning";

export type Reader = { role: "working" } | { role: "stopping" } | { role: "subagent"; id: string };

/** Returns a test of whether the main agent has taken the text. `number` gives the order. */
export function post(folder: string, number: number, kind: MailKind, text: string): () => boolean {
  const path = join(folder, `${String(number).padStart(6, "0")}.${kind}`);
  writeFileSync(`${path}.draft`, text);
  renameSync(`${path}.draft`, path + UNREAD);
  return () => existsSync(`${path}.taken`);
}

/** The unread texts that are for this reader, as one. Empty if there are none. */
export function takeMail(folder: string, reader: Reader): string {
  const unread = readdirSync(folder).filter((name) => name.endsWith(UNREAD) && isFor(reader, name));
  const texts: string[] = [];
  for (const name of unread.sort()) {
    const path = join(folder, name.slice(0, -UNREAD.length));
    try {
      const text = readFileSync(path + UNREAD, "utf8");
      if (texts.length > 0 && Buffer.byteLength(texts.join() + text) > MAX_BYTES_AT_ONCE) break;
      if (reader.role === "subagent")
        writeFileSync(`${path}.seen-${encodeURIComponent(reader.id)}`, "", { flag: "wx" });
      else renameSync(path + UNREAD, `${path}.taken`);
      texts.push(text);
    } catch {
      // Another hook has taken this text, or this subagent has seen it.
    }
  }
  return texts.join("\n\n");
}

function isFor({ role }: Reader, name: string): boolean {
  return role === "working" || name.endsWith(`.${role === "subagent" ? "warning" : "message"}${UNREAD}`);
}
