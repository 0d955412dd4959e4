import {
  accessSync,
  constants,
  copyFileSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { randomId } from "../../journal/names";
import { PRIVATE_FOLDER } from "../../journal/store/locations";
import type { Variables } from "../../process/environment";

const MAX_OFFERED_COMMITS = 50;

/**
 * The commits of one repository that a host has been sent. It is no repository, only packs and the names of commits,
 * so any number of jobs can add to it at once without a lock.
 */
export class HistoryCache {
  readonly objects: string;
  readonly #commits: string;

  /** Without a home to write in, the cache lies in `scratch`, and lasts as long as the job. */
  constructor(key: string, variables: Variables, scratch: string) {
    let folder = join(variables.XDG_CACHE_HOME || join(homedir(), ".cache"), "oma", "history", key);
    try {
      create(folder);
    } catch {
      folder = join(scratch, "history");
      create(folder);
    }
    this.objects = join(folder, "objects");
    this.#commits = join(folder, "commits");
  }

  /** The newest commits whose whole history is here. */
  commits(): string[] {
    const dated = readdirSync(this.#commits).map((id) => ({ id, at: statSync(join(this.#commits, id)).mtimeMs }));
    return dated
      .filter(({ id }) => /^[\da-f]{40,64}$/.test(id))
      .sort((a, b) => b.at - a.at)
      .slice(0, MAX_OFFERED_COMMITS)
      .map(({ id }) => id);
  }

  /** Takes in the packs in `folder`, which complete the history of `commit`. */
  adopt(folder: string, commit: string): void {
    // git uses a pack from the moment that its index is there.
    for (const ending of [".pack", ".idx"]) {
      for (const name of readdirSync(folder).filter((file) => file.endsWith(ending))) {
        const draft = join(this.objects, `tmp_${randomId()}`);
        copyFileSync(join(folder, name), draft, constants.COPYFILE_FICLONE);
        renameSync(draft, join(this.objects, "pack", name));
      }
    }
    writeFileSync(join(this.#commits, commit), "");
  }
}

function create(folder: string): void {
  for (const part of ["objects/pack", "commits"]) mkdirSync(join(folder, part), PRIVATE_FOLDER);
  accessSync(folder, constants.W_OK);
}
