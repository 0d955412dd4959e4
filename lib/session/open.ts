import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Config } from "../config/config";
import type { Project } from "../config/project";
import { secondsToMs } from "../config/time";
import { errorMessage, OmaError } from "../errors";
import { newHeader } from "../journal/header";
import { isReadOnlyError, Journal } from "../journal/journal";
import { after, lockIsStuck, whileLocked } from "../journal/lock";
import { checkName, newSessionId, randomId } from "../journal/names";
import type { JournalRecord } from "../journal/records";
import { exitCodeOf } from "../journal/stops";
import { createTemporaryStore, storeOf, userStore } from "../journal/store/locations";
import { Environment } from "../process/environment";
import { ownIdentity, thisHost } from "../process/identity";
import { closure } from "./admission";
import { Clock } from "./clock";
import { type Resolution, resolveDeadline } from "./deadline";
import { Ancestors, type Inheritance, readInheritance } from "./lineage";
import { Presence } from "./owner";
import { Session } from "./session";

const DEFAULT_GRACE_SECONDS = 5;
const LOCK_PATIENCE_MS = 10_000;

export interface OpenRequest {
  project: Project;
  config: Config;
  /** Names the command in reports. */
  command: string;
  /** Default: OMA_SESSION_ID, else a new one. */
  id?: string;
  /** Of a session that has been found already. */
  folder?: string;
  /** A session without a name is removed once its trees are confirmed empty. */
  disposable?: boolean;
  timeoutSeconds?: number;
  deadline?: number;
  graceSeconds?: number;
}

interface Opening {
  request: OpenRequest;
  inheritance: Inheritance;
  ancestors: Ancestors;
  clock: Clock;
  now: number;
}

/** Creates or joins a session, and settles its deadline. A closed session opens with its scope already stopped. */
export async function openSession(request: OpenRequest): Promise<Session> {
  thisHost();
  const environment = new Environment(process.env);
  const inheritance = readInheritance(environment.variables);
  const clock = new Clock();
  const opening = { request, inheritance, ancestors: new Ancestors(), clock, now: clock.now() };
  const name = request.folder ? basename(request.folder) : (request.id ?? (process.env.OMA_SESSION_ID || undefined));
  const id = name === undefined ? newSessionId(opening.now) : checkName(name, "session id");
  const disposable = name === undefined && request.disposable === true;

  let journal: Journal | undefined;
  let presence: Presence | undefined;
  try {
    await opening.ancestors.findEnclosing(inheritance);
    journal = openJournal(opening, id, disposable);
    presence = new Presence(journal.folder);
    const resolution = await enter(opening, journal, presence, disposable);
    opening.ancestors.add(journal.state.header?.parent, journal.folder);
    return new Session({
      journal,
      presence,
      ancestors: opening.ancestors,
      clock,
      environment,
      inheritance,
      resolution,
      disposable,
      graceMs: secondsToMs(request.graceSeconds ?? request.config.graceSeconds ?? DEFAULT_GRACE_SECONDS),
      spare: request.config.spare,
    });
  } catch (error) {
    presence?.end();
    journal?.close();
    opening.ancestors.close();
    throw error instanceof OmaError ? error : new OmaError(`cannot open session ${id}: ${errorMessage(error)}`);
  }
}

function openJournal({ request, ancestors, inheritance }: Opening, id: string, disposable: boolean): Journal {
  const store = disposable ? userStore() : storeOf(request.project);
  const folder = ancestors.takeJoinable(id) ?? request.folder ?? join(store, id);
  try {
    return new Journal(folder, "create");
  } catch (error) {
    // Only where no stored budget is lost by it: a nested command has inherited its own.
    if (!disposable && !(inheritance.parentFolder && isReadOnlyError(error))) throw error;
    ancestors.add(folder);
    const ownId = existsSync(folder) ? `${id}-${randomId(6)}` : id;
    return new Journal(join(createTemporaryStore(), ownId), "create");
  }
}

async function enter(opening: Opening, journal: Journal, presence: Presence, disposable: boolean): Promise<Resolution> {
  const { clock } = opening;
  const lockedTooLong = after(LOCK_PATIENCE_MS);
  const closedMeanwhile = (): boolean => {
    journal.refresh();
    const stop = closure(journal.state, clock.now());
    if (stop) throw new OmaError(`session ${basename(journal.folder)} is closed: ${stop.detail}`, exitCodeOf(stop));
    return lockedTooLong();
  };
  journal.refresh(); // so that a long journal is not read under the lock
  const entered = await whileLocked(
    [journal],
    () => recordEntry(opening, journal, presence, disposable),
    closedMeanwhile,
  );
  if (!entered) throw lockIsStuck(journal);
  if (entered.result.storedDeadline && !disposable) journal.sync();
  return entered.result;
}

function recordEntry(
  opening: Opening,
  journal: Journal,
  presence: Presence,
  disposable: boolean,
): Resolution & { storedDeadline: boolean } {
  const { request, inheritance, now: at } = opening;
  const { state } = journal;
  const isNew = journal.isNew();
  const { deadline, notice } = resolveDeadline({
    now: at,
    startedAt: state.header?.at ?? at,
    flags: request,
    config: request.config,
    inherited: inheritance.deadline,
    stored: state.deadline,
  });
  // A nested command bounds only its own runs, so that an agent can neither end its siblings nor lift their caps.
  // That holds even if the agent has just deleted the journal, which its own oma is about to write back.
  const governs = inheritance.parentFolder === undefined || (isNew && inheritance.parentFolder !== journal.folder);
  const storedDeadline = governs && deadline !== state.deadline;

  const events: JournalRecord[] = [];
  if (isNew) {
    const budget = governs ? { deadline, parent: inheritance.parentFolder } : {};
    events.push({ ...newHeader(journal.folder, request.project, at), ...budget });
  } else if (storedDeadline && deadline) {
    events.push({ type: "deadline", at, deadline });
  }
  const cap = request.config.quotaCap;
  // Without a config there is nothing to say; it may have been deleted along with other untracked files.
  if (governs && request.config.files.length > 0 && JSON.stringify(cap) !== JSON.stringify(state.cap)) {
    events.push({ type: "quota", at, cap });
  }
  const [command, within] = [request.command, inheritance.markers?.split(",").at(-1)];
  events.push({ type: "join", at, owner: presence.id, process: ownIdentity(), host: thisHost(), command, within });
  journal.append(events);
  // Most such runs write no log, and making and removing a folder is the slowest thing that they do.
  if (!disposable) journal.createLogFolder();
  const shortensOnlyItself = !governs && deadline !== state.deadline && state.deadline !== undefined;
  return { deadline, notice: shortensOnlyItself ? undefined : notice, storedDeadline };
}
