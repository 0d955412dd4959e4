import { existsSync } from "node:fs";
import { join } from "node:path";
import { NO_USAGE, usageBeyond } from "../../journal/usage";
import type { Session } from "../../session/session";
import { findVendor } from "../../vendors/registry";
import { AgentStream } from "./agent-stream";

/** A crashed oma may have died before it saw the conversation's id, or the latest usage. */
export async function readUnseenOutput(session: Session, id: string): Promise<void> {
  const task = session.state.tasks.get(id);
  const tree = task?.trees.at(-1);
  const { vendor, log } = tree?.start ?? {};
  if (vendor === undefined || log === undefined || !existsSync(join(session.folder, log))) return;
  const counted = tree?.usage ?? NO_USAGE;
  const earlier = usageBeyond(task?.conversation?.charged ?? NO_USAGE, counted);
  const adapter = findVendor(vendor, session.site.config.vendorCommands);
  const read = adapter.createReader?.(earlier);
  if (!read) return;
  const env = { ...session.trees.environment.variables, ...task?.spec.env };
  await new AgentStream({
    session,
    task: id,
    vendor: adapter,
    env,
    log: join(session.folder, log),
    read,
    earlier,
    counted,
  }).finish();
}
