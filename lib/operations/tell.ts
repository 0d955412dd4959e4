import type { CallSite } from "../config/call-site";
import { didYouMean } from "../config/spelling";
import { EXIT, OmaError } from "../errors";
import { Journal } from "../journal/journal";
import { underLock } from "../journal/lock";
import type { Delivery } from "../journal/messages";
import { randomId } from "../journal/names";
import type { TaskRecord } from "../journal/state";
import { findSessionFolder } from "../journal/store/locations";
import { candidatesOf } from "../journal/subtasks";
import { pollUntil } from "../process/wait";
import { type SessionView, viewJournal } from "../session/view";

/** Beyond this, the vendors put a hook's output in a file, and show the model only its start. */
const MAX_MESSAGE_BYTES = 8000;
const DEFAULT_WAIT_MS = 30_000;

export interface TellRequest {
  sessionId: string;
  taskId: string;
  message: string;
  /** How long to wait for the agent to take the message. After that it stays queued. */
  waitMs?: number;
}

export type Told = Delivery & { exitCode: number };

/** Queues words for a task's agent, which gets them when its current tool call ends. */
export async function tell(site: CallSite, request: TellRequest): Promise<Told> {
  const { sessionId, taskId, message, waitMs = DEFAULT_WAIT_MS } = request;
  checkMessage(message);
  const journal = Journal.follow(findSessionFolder(site, sessionId));
  try {
    const id = randomId();
    let delivery = await underLock(journal, () => queue(journal, request, id));
    const isSettled = (): boolean => {
      const view = viewJournal(journal);
      const task = findAgentTask(view, request);
      delivery = task.messages?.get(id)?.delivery ?? delivery;
      // A command that is stopping may yet record that its agent took the message.
      if (delivery.state === "queued" && !view.isAlive(task.owner)) delivery = undelivered("its oma command is gone");
      return delivery.state !== "queued";
    };
    if (delivery.state === "queued") await pollUntil(isSettled, waitMs);
    if (delivery.state === "undelivered") await withdraw(journal, taskId, id, delivery.reason);
    return { ...delivery, exitCode: delivery.state === "undelivered" ? EXIT.failed : EXIT.ok };
  } finally {
    journal.close();
  }
}

function checkMessage(message: string): void {
  if (message.trim() === "") throw new OmaError("the message is empty");
  if (message.includes("\0")) throw new OmaError("the message holds a NUL character");
  if (Buffer.byteLength(message) <= MAX_MESSAGE_BYTES) return;
  throw new OmaError(
    `the message is over ${MAX_MESSAGE_BYTES} bytes; put it in a file, and tell the agent to read that`,
  );
}

/** Call it under the lock, so that the task cannot finish between the look and the record. */
function queue(journal: Journal, request: TellRequest, id: string): Delivery {
  const view = viewJournal(journal);
  const task = findAgentTask(view, request);
  if (task.begun) return undelivered("oma did not start its agent");
  const stop = task.finish ? undefined : view.stopOf(task);
  if (stop) return undelivered(stop.detail);
  if (!view.isTaken(task)) return undelivered(`the task is ${view.stateOf(task)}`);
  const { taskId, message: text } = request;
  journal.append([{ type: "message", skippable: true, at: Date.now(), task: taskId, id, from: "user", text }]);
  return { state: "queued" };
}

/** A message that was reported as undelivered must not reach the agent of a later resume. */
async function withdraw(journal: Journal, task: string, id: string, failure: string): Promise<void> {
  if (journal.state.tasks.get(task)?.messages?.get(id)?.delivery.state !== "queued") return;
  await underLock(journal, () =>
    journal.append([{ type: "delivery", skippable: true, at: Date.now(), task, id, failure }]),
  );
}

function findAgentTask({ state }: SessionView, { sessionId, taskId }: TellRequest): TaskRecord {
  const task = state.tasks.get(taskId);
  if (!task)
    throw new OmaError(`session ${sessionId} has no task "${taskId}"${didYouMean(taskId, [...state.tasks.keys()])}`);
  if (task.spec.run !== undefined) throw new OmaError(`task ${taskId} runs a command, and has no agent to tell`);
  if (!task.spec.candidates || task.finish) return task;
  const names = candidatesOf(state, taskId)
    .filter(({ finish }) => !finish)
    .map(({ spec }) => spec.id);
  throw new OmaError(
    `task ${taskId} has no agent of its own; tell one of its candidates: ${names.join(", ") || "none runs yet"}`,
  );
}

function undelivered(reason: string): Delivery {
  return { state: "undelivered", reason };
}
