import { basename } from "node:path";
import { errorMessage } from "../../errors";
import type { JournalEvent } from "../../journal/events";
import type { Journal } from "../../journal/journal";
import type { TaskRecord } from "../../journal/state";
import type { TreeRecord } from "../../journal/trees";
import { onHeartbeat } from "../../session/heartbeat";
import { SessionView } from "../../session/view";
import { say } from "../output";
import { oneLine } from "../plain-text";
import { Board } from "./board";
import { type Row, renderFrame, type Scene } from "./frame";
import { isRunning, Rows } from "./rows";
import { Screen } from "./screen";
import { themeOf } from "./theme";

/** After a message or a resize: too soon to flicker, and late enough to take a burst of them as one. */
const REDRAW_MS = 15;

export interface Subject {
  journal: Journal;
  shows(task: TaskRecord): boolean;
  now(): number;
  deadline(): number;
  stopping(view: SessionView): Scene["stopping"];
}

/** Draws a session at the bottom of a terminal until it is closed, and then leaves no trace. */
export class LiveView {
  isClosed = false;
  readonly #screen: Screen;
  readonly #board: Board;
  readonly #rows = new Rows();
  readonly #theme = themeOf(process.env);
  readonly #stopBeating: () => void;
  #timer?: NodeJS.Timeout;

  constructor(
    fd: number,
    readonly subject: Subject,
  ) {
    this.#screen = new Screen(fd, this.redraw);
    this.#board = new Board(subject.shows);
    subject.journal.listeners.add(this.#hear);
    this.#stopBeating = onHeartbeat(this.redraw);
    this.redraw();
  }

  readonly redraw = (): void => {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#draw();
    }, REDRAW_MS).unref();
  };

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.#stopBeating();
    this.subject.journal.listeners.delete(this.#hear);
    this.#screen.close();
  }

  readonly #hear = (event: JournalEvent): void => this.#board.hear(event, this.subject.journal.state);

  /** Whatever goes wrong here, the tasks must stay supervised. */
  #draw(): void {
    if (this.isClosed) return;
    try {
      this.#screen.draw((size) => renderFrame(this.#scene(), size, this.#theme));
    } catch (error) {
      this.close();
      say(`the live view has ended: ${errorMessage(error)}`);
    }
  }

  #scene(): Scene {
    const { subject } = this;
    const { folder, state } = subject.journal;
    const view = new SessionView(folder, state, subject.now());
    this.#board.update(view);
    return {
      sessionId: oneLine(basename(folder)),
      now: view.now,
      startedAt: state.header?.at ?? view.now,
      deadline: subject.deadline(),
      usage: state.usage,
      counts: this.#board.counts,
      taskCount: this.#board.size,
      stopping: subject.stopping(view)?.map(oneLine),
      rows: (count) => this.#pickRows(view, count),
    };
  }

  #pickRows(view: SessionView, count: number): Row[] {
    const isProjectSetup = (tree: TreeRecord): boolean =>
      tree.start.task === undefined && tree.start.step === "setup" && isRunning(tree) && view.isAlive(tree.start.owner);
    const setups = [...view.state.openTrees].filter(isProjectSetup).slice(0, count);
    const tasks = this.#board.pick(count - setups.length).flatMap(({ id, state }) => {
      const task = view.state.tasks.get(id);
      return task ? this.#rows.ofTask(view, task, state) : [];
    });
    return [...setups.map((tree) => this.#rows.ofProjectSetup(view, tree)), ...tasks];
  }
}
