// The three ways in which `oma agent logs` prints a step.
import type { TreeRecord } from "../../journal/trees";
import { jsonText, STDERR, STDOUT, send } from "../output";
import { plainText } from "../plain-text";
import { describeStep } from "../progress";
import { describeFailure, readable } from "./readable";
import type { Entry, LogReading, StepLog } from "./step-log";

export interface LogLayout {
  /** One task with one plain log needs no headings. */
  isBare: boolean;
  /** Several tasks are followed at once, so each line names its own. */
  isInterleaved: boolean;
}

export interface LogFormat {
  begin(tree: TreeRecord, layout: LogLayout): void;
  /** Yields after each piece, for the caller to wait until it has been written. */
  print(tree: TreeRecord, log: StepLog, reading: LogReading, layout: LogLayout): Iterable<void>;
  end(tree: TreeRecord, layout: LogLayout): void;
}

function heading({ start }: TreeRecord): string {
  return plainText(`==> ${start.task ?? "project"}, ${describeStep(start)} <==\n`);
}

export class TextFormat implements LogFormat {
  /** For each prefix, the step that has the latest heading. */
  readonly #headed = new Map<string, TreeRecord>();
  #unfinishedLine?: { tree: TreeRecord; type: Entry["type"] };

  begin(tree: TreeRecord, layout: LogLayout): void {
    // git is seldom worth a heading: it gets one if it prints something.
    if (tree.start.step !== "git") send(STDOUT, this.#head(tree, layout));
  }

  *print(tree: TreeRecord, log: StepLog, reading: LogReading, layout: LogLayout): Iterable<void> {
    for (const entries of log.entries(reading)) {
      send(STDOUT, entries.map((entry) => this.#format(tree, entry, layout)).join(""));
      yield;
    }
  }

  end(tree: TreeRecord, layout: LogLayout): void {
    const failure = layout.isBare ? undefined : describeFailure(tree);
    if (failure) send(STDOUT, this.#format(tree, { type: "text", text: `[${failure}]` }, layout));
    else if (this.#unfinishedLine?.tree === tree) send(STDOUT, this.#finishLine());
  }

  #format(tree: TreeRecord, entry: Entry, layout: LogLayout): string {
    const continues = this.#unfinishedLine?.tree === tree && this.#unfinishedLine.type === entry.type;
    const text = readable(entry, prefixOf(tree, layout), continues);
    if (text === "") return "";
    const lead = continues ? "" : this.#finishLine() + this.#head(tree, layout);
    this.#unfinishedLine = text.endsWith("\n") ? undefined : { tree, type: entry.type };
    return lead + text;
  }

  #head(tree: TreeRecord, layout: LogLayout): string {
    const prefix = prefixOf(tree, layout);
    const earlier = this.#headed.get(prefix);
    this.#headed.set(prefix, tree);
    if (earlier === tree || layout.isBare) return "";
    if (prefix) return `${this.#finishLine()}${prefix}==> ${plainText(describeStep(tree.start))} <==\n`;
    return `${this.#finishLine()}${earlier ? "\n" : ""}${heading(tree)}`;
  }

  #finishLine(): string {
    const ending = this.#unfinishedLine ? "\n" : "";
    this.#unfinishedLine = undefined;
    return ending;
  }
}

function prefixOf({ start }: TreeRecord, { isInterleaved }: LogLayout): string {
  return isInterleaved ? plainText(`[${start.task ?? "project"}] `) : "";
}

/** Stdout holds the steps' stdout and nothing else, byte for byte. */
export class RawFormat implements LogFormat {
  begin(tree: TreeRecord, { isBare }: LogLayout): void {
    if (!isBare && tree.start.step !== "git") send(STDERR, heading(tree));
  }

  *print(_tree: TreeRecord, log: StepLog, reading: LogReading): Iterable<void> {
    for (const { source, bytes } of log.pieces(reading)) {
      send(source === "output" ? STDOUT : STDERR, bytes);
      yield;
    }
  }

  end(): void {}
}

export class JsonFormat implements LogFormat {
  begin(tree: TreeRecord): void {
    send(STDOUT, jsonLine(tree, { type: "start", vendor: tree.start.vendor ?? null }));
  }

  *print(tree: TreeRecord, log: StepLog, reading: LogReading): Iterable<void> {
    for (const entries of log.entries(reading)) {
      send(STDOUT, entries.map((entry) => jsonLine(tree, entry)).join(""));
      yield;
    }
  }

  end(tree: TreeRecord): void {
    if (!tree.end) return;
    const exitCode = tree.end.exitCode ?? null;
    send(STDOUT, jsonLine(tree, { type: "end", exitCode, stopReason: tree.end.stop ?? null }));
  }
}

function jsonLine({ start: { task, attempt, step } }: TreeRecord, fields: object): string {
  return `${jsonText({ task: task ?? null, attempt: attempt ?? null, step, ...fields })}\n`;
}
