// The promises that are judged from the records, once a round is over.
import { readFileSync } from "node:fs";
import type { EventOf, JournalEvent } from "../../lib/journal/events";
import type { TaskSpec } from "../../lib/journal/task-spec";
import { type Entry, type Journal, readJournal, readJournals, readLedger } from "./evidence";
import { type Launched, SESSION, type Stage } from "./stage";

/** A keeper looks at the clock and then forks. On a busy machine it may be kept waiting in between. */
const FORK_SLACK_MS = 250;

export interface Deletion {
  from: number;
  to: number;
}

interface Start extends Entry {
  launched: Launched;
  /** By then its command had the journal open. */
  joinedBy: number;
}

interface Evidence {
  stage: Stage;
  commands: Launched[];
  ledger: Entry[];
  starts: Start[];
  journals: Journal[];
  /** The shared session's. */
  events: JournalEvent[];
  /** What is deleted is gone, so nothing is promised across such a time. */
  wasDeleted(from: number, to: number): boolean;
}

const INVARIANTS: Record<string, (evidence: Evidence) => Iterable<string>> = {
  "a start after a stop": startsAfterStop,
  "a deadline moved later": laterDeadlines,
  "a finished task was lost": lostTasks,
  "a task ran twice": repeatedTasks,
  "work was lost, or landed unchecked": faultsInRepository,
  "a journal is unreadable": unreadableJournals,
  "oma crashed": crashes,
};

export function findViolations(stage: Stage, deletions: Deletion[]): string[] {
  const { commands } = stage;
  const ledger = readLedger(stage);
  const starts = commands.flatMap((launched) => {
    const own = ledger.filter(({ kind, command }) => kind === "start" && command === launched.id);
    return own.map((entry) => ({ ...entry, launched, joinedBy: Math.min(...own.map(({ at }) => at)) }));
  });
  const evidence: Evidence = {
    stage,
    commands,
    ledger,
    starts,
    journals: readJournals(stage),
    events: readJournal(stage.journal).events,
    // Wide enough for the ledger's coarse clock.
    wasDeleted: (from, to) => deletions.some((deletion) => deletion.to >= from - 50 && deletion.from <= to + 50),
  };
  return Object.entries(INVARIANTS).flatMap(([name, find]) => [...find(evidence)].map((what) => `${name}: ${what}`));
}

function* startsAfterStop({ commands, starts, journals, wasDeleted }: Evidence): Iterable<string> {
  for (const { name, at, deadline } of starts) {
    if (at > deadline + FORK_SLACK_MS) yield `${name} started ${Math.round(at - deadline)} ms after its deadline`;
  }
  for (const { id, words, at: askedAt, exit } of commands) {
    if (words.join(" ") !== `agent cancel ${SESSION}` || exit?.code !== 0) continue;
    for (const { name, at, launched, joinedBy } of starts.filter(isInSharedSession)) {
      const isBound = !wasDeleted(Math.min(askedAt, launched.at), Math.max(exit.at, joinedBy));
      if (isBound && at > exit.at) yield `${name} started after the cancel ${id} had returned`;
    }
  }
  for (const { path, events } of journals) {
    const ran = new Set(ofType(events, "leader").map(({ tree }) => tree));
    let closesAt = Infinity;
    for (const event of events) {
      if (event.type === "stop") closesAt = -Infinity;
      if ("deadline" in event) closesAt = Math.min(closesAt, event.deadline?.time ?? Infinity);
      // oma's own git may keep the work after a stop.
      if (
        event.type === "start" &&
        event.step !== "git" &&
        ran.has(event.tree) &&
        event.at > closesAt + FORK_SLACK_MS
      ) {
        yield `${path} admits ${event.tree} after it had closed`;
      }
    }
  }
}

function* laterDeadlines({ starts, events, wasDeleted }: Evidence): Iterable<string> {
  for (const { name, deadline, outerDeadline = Infinity, launched } of starts) {
    if (deadline > Math.min(outerDeadline, launched.deadline ?? Infinity)) yield `${name} got more than it was given`;
  }
  const stored = Math.min(...events.map((event) => ("deadline" in event && event.deadline?.time) || Infinity));
  const shared = starts.filter(isInSharedSession);
  // A nested command's deadline is its own; any other is the session's.
  for (const earlier of shared.filter(({ outerDeadline }) => outerDeadline === undefined)) {
    if (stored > earlier.deadline && !wasDeleted(earlier.at, Infinity)) {
      yield `the journal has lost the deadline that ${earlier.name} ran under`;
    }
    for (const later of shared.filter(({ deadline }) => deadline > earlier.deadline)) {
      const isRetry = later.launched === earlier.launched && later.name === earlier.name && later.at > earlier.at;
      const joinedLater = later.launched.at > earlier.at + 50 && !wasDeleted(earlier.at, later.joinedBy);
      if (isRetry || joinedLater) yield `${later.name} got more than ${earlier.name} had before it`;
    }
  }
}

function* lostTasks({ commands, ledger, events, wasDeleted }: Evidence): Iterable<string> {
  const done = new Map(ledger.filter(({ kind }) => kind === "done").map((entry) => [entry.name, entry]));
  for (const [name, entry] of done) if (/@[^.]/.test(name)) done.set(name.replace(/@.*/, "@"), entry);
  const completed = completionsByName(events);
  for (const name of completed.keys()) {
    if (!done.has(name)) yield `${name} counts as completed, but never got to its end`;
  }
  for (const { id, at, vouchesFor } of commands.filter(({ exit }) => exit?.code === 0)) {
    for (const name of vouchesFor) {
      const entry = done.get(name);
      if (!entry) yield `${id} exited with 0, but ${name} never got to its end`;
      else if (entry.session === SESSION && !completed.has(name) && !wasDeleted(at, Infinity)) {
        yield `${id} completed ${name}, but the journal does not say so`;
      }
    }
  }
}

function* repeatedTasks({ ledger, starts, events, wasDeleted }: Evidence): Iterable<string> {
  const completed = completionsByName(events);
  for (const { name, at } of starts) {
    const completedAt = completed.get(name) ?? Infinity;
    if (at > completedAt && !wasDeleted(completedAt, at)) yield `${name} started again after it had completed`;
  }
  for (const { name, at } of ledger.filter(({ kind }) => kind === "overlap")) {
    const firstAt = starts.find((start) => start.name === name)?.at ?? 0;
    if (!wasDeleted(firstAt, at)) yield `${name} started beside what was left of an earlier attempt`;
  }
}

/** Judged by git itself, and by the list of trees that the landing's check wrote down. */
function* faultsInRepository({ stage, events }: Evidence): Iterable<string> {
  if (!stage.isRepository) return;
  const checked = readFileSync(stage.path("checked"), "utf8").split("\n");
  for (const tree of stage.git("log", "--walk-reflogs", "--format=%T", "main").slice(0, -1)) {
    if (!checked.includes(tree)) yield `main was at the tree ${tree}, which passed no check`;
  }
  const specs = new Map(ofType(events, "tasks").flatMap(({ specs }) => specs.map((spec) => [spec.id, spec])));
  const branches = new Map(ofType(events, "worktree").map(({ task, worktree }) => [task, worktree.branch]));
  const lacksWork = (ref: string, task: string): boolean => {
    const spec = specs.get(task);
    return (
      !spec || !stage.git("ls-tree", "--name-only", ref).some((file) => file.startsWith(`work-${workloadOf(spec)}`))
    );
  };
  for (const { task, outcome } of ofType(events, "finish")) {
    const branch = outcome === "completed" ? branches.get(task) : undefined;
    if (branch && lacksWork(branch, task)) yield `${task} completed, but ${branch} lacks its work`;
  }
  for (const { task, status } of ofType(events, "landing")) {
    if (status === "landed" && lacksWork("main", task)) yield `${task} counts as landed, but main lacks its work`;
  }
}

/** By oma's own reader too: the last cleanup has to succeed, and it reads them all. */
function* unreadableJournals({ commands, journals, wasDeleted }: Evidence): Iterable<string> {
  for (const { path, garbled } of journals) for (const line of garbled) yield `${path} has the line ${line}`;
  for (const command of commands) {
    // Halfway through a deletion there are logs without a journal, which is rightly no fresh budget.
    const sawDeletion = wasDeleted(command.at, command.exit?.at ?? Infinity);
    yield* complaints(
      [command],
      sawDeletion ? /.*journal is damaged: (?!its first record).*/ : /.*journal is damaged.*/,
    );
  }
}

function crashes({ commands }: Evidence): Iterable<string> {
  return complaints(commands, /.*(internal error|\n {4}at ).*/);
}

function complaints(commands: Launched[], pattern: RegExp): string[] {
  return commands.flatMap(({ id, log }) => {
    const [found] = pattern.exec(readFileSync(log, "utf8")) ?? [];
    return found ? [`${id} said: ${found}`] : [];
  });
}

function isInSharedSession({ launched }: Start): boolean {
  return launched.words.includes(SESSION);
}

/** When each workload was first recorded as completed. */
function completionsByName(events: JournalEvent[]): Map<string, number> {
  const names = new Map<string, string>();
  const completions = new Map<string, number>();
  for (const event of events) {
    if (event.type === "tasks") for (const spec of event.specs) names.set(spec.id, workloadOf(spec));
    if (event.type !== "finish" || event.outcome !== "completed") continue;
    const name = names.get(event.task) ?? event.task;
    if (!completions.has(name)) completions.set(name, event.at);
  }
  return completions;
}

function workloadOf({ id, run, prompt, subtaskOf }: TaskSpec): string {
  return (run?.[1] ?? prompt?.split(" ")[0] ?? "") + (subtaskOf === undefined ? "" : id);
}

function ofType<Type extends JournalEvent["type"]>(events: JournalEvent[], type: Type): EventOf<Type>[] {
  return events.filter((event): event is EventOf<Type> => event.type === type);
}
