// streams/ holds what the real CLIs printed against the mock model of test/real-vendors, with paths rewritten.
// A run there is a tool call (110 tokens) and an answer (277).
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { NO_USAGE } from "../../lib/journal/usage";
import { Meter } from "../../lib/tasks/agent/meter";
import { PriceList } from "../../lib/vendors/prices";
import { findVendor } from "../../lib/vendors/registry";
import { isOlder } from "../../lib/vendors/transcripts";

const STREAMS = join(__dirname, "streams");

export const VENDORS = ["claude", "codex", "gemini", "qwen", "opencode"];
export const RUN_TOKENS = 387;

export const vendor = (name) => findVendor(name, {});
export const captured = (name) =>
  readFileSync(join(STREAMS, `${name}.jsonl`), "utf8")
    .trimEnd()
    .split("\n");
export const capturesOf = (name) =>
  readdirSync(STREAMS)
    .filter((file) => file.startsWith(name))
    .map((file) => captured(file.replace(".jsonl", "")));

/** A line is text, or a value to be printed as JSON. */
export const feed = (reader, lines) =>
  lines.flatMap((line) => reader(typeof line === "string" ? line : JSON.stringify(line)));
export const read = (name, lines) => feed(vendor(name).createReader(), lines);
export const readTranscript = (name, lines, since = 0) =>
  feed(
    vendor(name).transcripts.createReader("transcript.jsonl", { isEarlier: (record) => isOlder(record, since) }),
    lines,
  );

export const ofType = (events, type) => events.filter((event) => event.type === type);
export const last = (events, type) => ofType(events, type).at(-1);

/** A meter that has heard the events. */
export async function metered(name, events, { earlier = NO_USAGE, prices = {}, model } = {}) {
  const list = new PriceList(prices, vendor(name).standInPrices);
  await list.loadLibrary();
  const meter = new Meter(list, earlier, model);
  for (const event of events) if (["model", "reply", "total"].includes(event.type)) meter.hear(event);
  return meter;
}

export const usageOf = async (name, events, options) => (await metered(name, events, options)).usage;
