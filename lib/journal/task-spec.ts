// A task and a job as the journal stores them: checked, and with every path and default resolved.
import * as v from "valibot";
import { PERMISSIONS } from "../config/permissions";
import { command, maybe, number, text, texts } from "./shapes";

const check = v.object({ id: maybe(text), command, cwd: maybe(text) });

export const taskSpec = v.object({
  id: text,
  agent: maybe(text),
  prompt: maybe(text),
  /** The user's latest words, from `resume -m`. */
  followUp: maybe(text),
  run: maybe(command),
  workspace: text,
  /** The first is tried first, and the rest are its fallbacks. */
  vendors: maybe(texts),
  model: maybe(text),
  permissions: maybe(v.picklist(PERMISSIONS)),
  args: maybe(texts),
  /** The vendor that `args` were written for, which a candidate or a resume may have left. */
  argsVendor: maybe(text),
  allow: maybe(texts),
  network: maybe(v.boolean()),
  isolated: maybe(v.boolean()),
  copy: maybe(texts),
  onConflict: maybe(v.literal("agent")),
  candidates: maybe(v.array(v.object({ vendors: maybe(texts), model: maybe(text) }))),
  /** Set for a task that oma made up in order to serve this one: a candidate, or the resolver of a conflict. */
  subtaskOf: maybe(text),
  runner: maybe(text),
  setup: maybe(command),
  checks: maybe(v.array(check)),
  needs: maybe(texts),
  env: maybe(v.record(text, text)),
  retries: maybe(number),
  untilPass: maybe(v.boolean()),
  backoffMs: maybe(number),
  timeoutMs: maybe(number),
  attemptTimeoutMs: maybe(number),
  verifyTimeoutMs: maybe(number),
  idleMs: maybe(number),
  reserveMs: maybe(number),
  warnMs: maybe(number),
  maxMemoryMb: maybe(number),
  maxLogMb: maybe(number),
  /** Resume does not run the task again. */
  manual: maybe(v.boolean()),
  /** The task had attempts in the session from which it was carried over. */
  triedBefore: maybe(v.boolean()),
});

export const jobSettings = v.object({
  setup: maybe(command),
  concurrency: maybe(number),
  failFast: maybe(v.boolean()),
  land: maybe(v.object({ into: maybe(text), verify: maybe(command) })),
});

export type Check = v.InferOutput<typeof check>;
export type TaskSpec = v.InferOutput<typeof taskSpec>;
export type JobSettings = v.InferOutput<typeof jobSettings>;
