// When each task did what, and how a session's time divides among the kinds of work.

import { resolve } from "node:path";
import type { TaskRecord } from "../journal/state";
import type { TreeRecord } from "../journal/trees";
import { statLog } from "../session/logs";
import type { SessionView } from "../session/view";

/** `caller` is a begun run, which oma admits but does not start. */
export const SPAN_KINDS = ["git", "setup", "agent", "command", "caller", "verify", "backoff"] as const;

export type SpanKind = (typeof SPAN_KINDS)[number];

export interface Span {
  kind: SpanKind;
  start: number;
  end: number;
  /** `estimated`: nobody saw it end, so its last output stands in. */
  ending: "recorded" | "running" | "estimated";
  attempt?: number;
  tree?: TreeRecord;
  /** For a back-off, what had failed. */
  reason?: string;
}

export function spanOfTree(view: SessionView, tree: TreeRecord): Span {
  const { step: kind, at: start, attempt, owner, log } = tree.start;
  const until = (end: number, ending: Span["ending"]): Span => ({
    kind,
    start,
    end: Math.max(start, end),
    ending,
    attempt,
    tree,
  });
  if (tree.exitedAt !== undefined) return until(tree.exitedAt, "recorded");
  const { end } = tree;
  const isOwnerAlive = view.isAlive(owner);
  // A cleanup or a resume ends a crashed command's trees long after the fact, and does not measure their CPU time.
  if (end && (end.cpuMs !== undefined || isOwnerAlive || view.state.owners.get(owner)?.leave))
    return until(end.at, "recorded");
  if (isOwnerAlive) return until(view.now, "running");
  const writtenAt = log === undefined ? 0 : statLog(resolve(view.folder, log))?.mtimeMs;
  return until(Math.min(Math.round(writtenAt ?? 0), end?.at ?? view.now), "estimated");
}

/** In order, and none overlapping the next. */
export function spansOfTask(view: SessionView, task: TaskRecord): Span[] {
  const isOpen = view.isTaken(task);
  const { stop, deadline } = view.state;
  const last = task.finish?.at ?? (isOpen ? view.now : Math.min(view.now, stop?.at ?? deadline?.time ?? Infinity));
  const steps = task.trees.map((tree) => spanOfTree(view, tree));
  const waits = task.backoffs
    .filter(({ ms }) => ms > 0)
    .map(({ at, ms, reason }): Span => {
      const ending = isOpen && at + ms > view.now ? "running" : "recorded";
      return { kind: "backoff", start: at, end: Math.max(at, Math.min(at + ms, last)), ending, reason };
    });
  const spans = [...steps, ...waits, ...callerSpans(task, steps, last, isOpen)].sort(
    (a, b) => a.start - b.start || a.end - b.end,
  );
  return spans.map((span, index) => ({
    ...span,
    end: Math.min(span.end, spans[index + 1]?.start ?? Infinity),
    attempt: span.kind === "backoff" ? spans[index - 1]?.attempt : span.attempt,
  }));
}

/** A begun run is the caller's whenever none of its checks is running. */
function callerSpans({ begun, attempts }: TaskRecord, steps: Span[], last: number, isOpen: boolean): Span[] {
  if (!begun) return [];
  const checks = steps.filter(({ start }) => start >= begun.at);
  return [begun.at, ...checks.map(({ end }) => end)]
    .map((start, index): Span => {
      const next = checks[index]?.start;
      const ending = isOpen && next === undefined ? "running" : "recorded";
      return { kind: "caller", start, end: next ?? last, ending, attempt: attempts };
    })
    .filter(({ start, end }) => end > start);
}

export type TimeByKind = Map<SpanKind | "idle", number>;

/** Each moment is shared equally among the spans that cover it, so the parts add up to `end - start`. */
export function divideClock(spans: Pick<Span, "kind" | "start" | "end">[], start: number, end: number): TimeByKind {
  const within = (time: number): number => Math.min(end, Math.max(start, time));
  const edges = spans.flatMap((span) => [
    { at: within(span.start), kind: span.kind, change: 1 },
    { at: within(span.end), kind: span.kind, change: -1 },
  ]);
  const shares: TimeByKind = new Map();
  const running = new Map<SpanKind, number>();
  let [at, total] = [start, 0];
  const advance = (to: number): void => {
    if (to === at) return;
    const parts: Iterable<[SpanKind | "idle", number]> = total === 0 ? [["idle", 1]] : running;
    for (const [kind, count] of parts) shares.set(kind, (shares.get(kind) ?? 0) + ((to - at) * count) / (total || 1));
    at = to;
  };
  for (const edge of edges.sort((a, b) => a.at - b.at)) {
    advance(edge.at);
    running.set(edge.kind, (running.get(edge.kind) ?? 0) + edge.change);
    total += edge.change;
  }
  advance(end);
  return shares;
}
