// What a round leaves to judge it by: the workloads' ledger, and the journals, read without oma's own reader.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { JournalEvent } from "../../lib/journal/events";
import type { Stage } from "./stage";

/** The ledger's clock counts in these. */
export const TICK_MS = 10;

/** A line of the ledger. Times are epoch milliseconds, and infinite for no deadline. */
export interface Entry {
  kind: string;
  name: string;
  at: number;
  command: string;
  session: string;
  deadline: number;
  /** That of the workload whose nested oma runs this one. */
  outerDeadline?: number;
}

export interface Journal {
  path: string;
  events: JournalEvent[];
  /** Complete lines that are not JSON. */
  garbled: string[];
}

export function readLedger(stage: Stage): Entry[] {
  // In this order, and a tick early, so that no entry seems later than it was.
  const bootedAt = Date.now() - Number.parseFloat(readFileSync("/proc/uptime", "utf8")) * 1000 - TICK_MS;
  const instant = (text: string): number => (text === "-" ? Infinity : Date.parse(text));
  return completeLines(stage.path("ledger")).map((line) => {
    const [kind = "", name = "", ticks, command = "", session = "", deadline = "", outer = ""] = line.split(" ");
    const outerDeadline = outer === "top" ? undefined : instant(outer);
    const at = bootedAt + Number(ticks) * TICK_MS;
    return { kind, name, at, command, session, deadline: instant(deadline), outerDeadline };
  });
}

export function readJournals(stage: Stage): Journal[] {
  const folders = stage.stores.filter(existsSync).flatMap((store) => readdirSync(store).map((id) => join(store, id)));
  return folders.map((folder) => readJournal(join(folder, "journal.jsonl")));
}

export function readJournal(path: string): Journal {
  const journal: Journal = { path, events: [], garbled: [] };
  for (const line of completeLines(path)) {
    try {
      journal.events.push(JSON.parse(line));
    } catch {
      journal.garbled.push(line);
    }
  }
  return journal;
}

function completeLines(path: string): string[] {
  try {
    return readFileSync(path, "utf8").split("\n").slice(0, -1);
  } catch {
    return [];
  }
}
