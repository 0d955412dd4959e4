import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import type { CallSite } from "../../config/call-site";
import { OmaError } from "../../errors";
import { createFolder, createTemporaryStore, PRIVATE_FILE, userStateFolder } from "../../journal/store/locations";
import type { TaskSpec } from "../../journal/task-spec";
import type { Variables } from "../../process/environment";
import { tryLock } from "../../process/file-lock";

/** The blocks end below 32768, where the ports begin that systems give to outgoing connections. */
const FIRST_PORT = 10_100;
const PORTS_PER_BLOCK = 10;
const BLOCKS = 2200;

/** A block of ports, held by a lock on a file of its own, which the OS releases if oma dies. */
interface PortBlock {
  firstPort: number;
  lock: number;
}

/** Gives each running task the variables that say which task it is, and which ports are its own. */
export class TaskVariables {
  readonly #site: CallSite;
  readonly #lent = new Map<string, PortBlock>();
  readonly #free: PortBlock[] = [];
  #lockFolder?: string;
  #nextBlock = 0;

  constructor(site: CallSite) {
    this.#site = site;
  }

  lend({ id }: TaskSpec): Variables {
    const block = this.#free.pop() ?? this.#lockBlock();
    this.#lent.set(id, block);
    const { project, cwd } = this.#site;
    return { OMA_TASK_ID: id, OMA_PROJECT_ROOT: project.root ?? cwd, OMA_PORT: String(block.firstPort) };
  }

  /** What a task's setup has left running may still listen on its ports, so those stay taken. */
  takeBack({ id, setup }: TaskSpec): void {
    const block = this.#lent.get(id);
    if (!block || setup !== undefined) return;
    this.#lent.delete(id);
    this.#free.push(block);
  }

  release(): void {
    for (const { lock } of [...this.#free.splice(0), ...this.#lent.values()]) closeSync(lock);
    this.#lent.clear();
  }

  #lockBlock(): PortBlock {
    this.#lockFolder ??= createLockFolder(this.#site);
    for (let tries = 0; tries < BLOCKS; tries++) {
      const firstPort = FIRST_PORT + (this.#nextBlock++ % BLOCKS) * PORTS_PER_BLOCK;
      const lock = openSync(join(this.#lockFolder, String(firstPort)), "a+", PRIVATE_FILE);
      if (tryLock(lock, "exclusive")) return { firstPort, lock };
      closeSync(lock);
    }
    throw new OmaError(`all ${BLOCKS} blocks of ports for OMA_PORT are taken`);
  }
}

function createLockFolder({ variables }: CallSite): string {
  const createIn = (parent: string): string => {
    createFolder(join(parent, "ports"));
    return join(parent, "ports");
  };
  try {
    return createIn(userStateFolder(variables));
  } catch {
    // A sandbox or a CI container may have no home to write in.
    return createIn(createTemporaryStore());
  }
}
