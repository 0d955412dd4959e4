import { basename, join } from "node:path";
import type { ConfiguredSite } from "../config/call-site";
import { secondsToMs } from "../config/time";
import { errorMessage, OmaError } from "../errors";
import type { Fact } from "../journal/events";
import { newHeader } from "../journal/header";
import { type Journal, journalIsGone } from "../journal/journal";
import { after, LOCK_PATIENCE_MS, lockIsStuck, whileLocked } from "../journal/lock";
import { checkName, newSessionId } from "../journal/names";
import { exitCodeOf } from "../journal/stops";
import { createFolder, LOGS } from "../journal/store/locations";
import { ownIdentity, thisHost } from "../process/identity";
import { closure } from "./admission";
import { capFacts, type GivenCaps, nestedCapFacts } from "./caps";
import { Clock } from "./clock";
import { type GivenLimits, type Resolution, resolveDeadline } from "./deadline";
import { Ancestors, type Inheritance, readInheritance } from "./lineage";
import { openJournal } from "./placement";
import { Presence } from "./presence";
import { Session } from "./session";
import { Trees } from "./trees";

const DEFAULT_GRACE_SECONDS = 5;

/** What a caller gives to bound a session. */
export interface Budget extends GivenLimits {
  caps?: GivenCaps;
  graceSeconds?: number;
}

export interface OpenRequest extends Budget {
  site: ConfiguredSite;
  /** Names the command in reports. */
  command: string;
  /** Default: OMA_SESSION_ID, else a new one. */
  id?: string;
  /** Of a session that has been found already. */
  folder?: string;
  /** A session without a name is removed once its trees are confirmed empty. */
  disposable?: boolean;
}

export interface Opened extends Resolution {
  session: Session;
}

interface Opening {
  request: OpenRequest;
  inheritance: Inheritance;
  clock: Clock;
  now: number;
  isDisposable: boolean;
}

/** The name that a caller or its environment gives to the session, if any. */
export function sessionNameOf({ site, id }: Pick<OpenRequest, "site" | "id">): string | undefined {
  return id ?? (site.variables.OMA_SESSION_ID || undefined);
}

/** Creates or joins a session, and settles its deadline. A closed session opens with its scope already stopped. */
export async function openSession(request: OpenRequest): Promise<Opened> {
  thisHost();
  const { site, folder, graceSeconds = site.config.graceSeconds ?? DEFAULT_GRACE_SECONDS } = request;
  const trees = new Trees(site.variables, secondsToMs(graceSeconds), site.config.spare);
  const inheritance = readInheritance(trees.environment.variables);
  const clock = new Clock();
  const name = folder ? basename(folder) : sessionNameOf(request);
  const [isDisposable, isNested] = [
    name === undefined && request.disposable === true,
    inheritance.parentFolder !== undefined,
  ];
  const opening = { request, inheritance, clock, now: clock.now(), isDisposable };
  const id = name === undefined ? newSessionId(opening.now) : checkName(name, "session id");

  const ancestors = new Ancestors();
  let journal: Journal | undefined;
  let presence: Presence | undefined;
  try {
    ancestors.add(inheritance.parentFolder);
    journal = openJournal({ site, id, folder, isDisposable, isNested }, ancestors);
    presence = new Presence(journal.folder);
    const resolution = await enter(opening, journal, presence);
    ancestors.add(journal.state.header?.parent, journal.folder);
    const deadline = resolution.deadline?.time ?? Infinity;
    const entry = {
      site,
      journal,
      ancestors: ancestors.journals,
      presence,
      clock,
      trees,
      deadline,
      isNested,
      isDisposable,
    };
    const session = new Session(entry);
    if (isNested && !isDisposable && inheritance.parentFolder !== journal.folder) {
      session.ledger.recordInAncestors({
        type: "child",
        folder: journal.folder,
        within: inheritance.markers?.split(",") ?? [],
        skippable: true,
      });
    }
    return { ...resolution, session };
  } catch (error) {
    presence?.end();
    journal?.close();
    ancestors.close();
    throw error instanceof OmaError ? error : new OmaError(`cannot open session ${id}: ${errorMessage(error)}`);
  }
}

async function enter(opening: Opening, journal: Journal, presence: Presence): Promise<Resolution> {
  const lockedTooLong = after(LOCK_PATIENCE_MS);
  const closedMeanwhile = (): boolean => {
    journal.refresh();
    const stop = closure(journal.state, opening.clock.now());
    if (stop) throw new OmaError(`session ${basename(journal.folder)} is closed: ${stop.detail}`, exitCodeOf(stop));
    return lockedTooLong();
  };
  journal.refresh(); // so that a long journal is not read under the lock
  const before = journal.state.deadline;
  const entered = await whileLocked([journal], () => recordEntry(opening, journal, presence), closedMeanwhile);
  if (!entered) throw lockIsStuck(journal);
  if (journal.state.deadline !== before && !opening.isDisposable) journal.sync();
  return entered.result;
}

function recordEntry(opening: Opening, journal: Journal, presence: Presence): Resolution {
  const { request, inheritance, now: at } = opening;
  const { site, command } = request;
  const { state } = journal;
  if (!journal.isInPlace) throw journalIsGone(journal);
  if (state.needsUpgrade) throw new OmaError(state.needsUpgrade);
  const isNew = journal.isNew();
  const stored = state.deadline;
  const { deadline, notice } = resolveDeadline({
    now: at,
    startedAt: state.header?.at ?? at,
    given: request,
    config: site.config,
    inherited: inheritance.deadline,
    stored,
  });
  // A nested command bounds only its own runs, so that an agent can neither end its siblings nor lift their caps.
  const governs = inheritance.parentFolder === undefined || isNew;

  const facts: Fact[] = [];
  if (isNew) facts.push({ ...newHeader(journal.folder, site, at), deadline, parent: inheritance.parentFolder });
  else if (governs && deadline && deadline !== stored) facts.push({ type: "deadline", deadline });
  facts.push(...(governs ? capFacts(state, site.config, request.caps) : nestedCapFacts(presence.id, request.caps)));
  const within = inheritance.markers?.split(",").at(-1);
  facts.push({ type: "join", owner: presence.id, process: ownIdentity(), host: thisHost(), command, within });
  journal.append(facts.map((fact) => ({ ...fact, at })));
  // Most unnamed runs write no log, and making and removing a folder is the slowest thing that they do.
  if (!opening.isDisposable) createFolder(join(journal.folder, LOGS));
  const shortensOnlyItself = !governs && deadline !== stored && stored !== undefined;
  return { deadline, notice: shortensOnlyItself ? undefined : notice };
}
