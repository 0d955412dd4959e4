import type { Git } from "./git";
import type { GitPath } from "./paths";

export const GITLINK_MODE = "160000";

/** What an index holds. It is searched as one text, because parsing each of a big repository's entries is slow. */
export class IndexListing {
  readonly #text: string;
  #entries?: Map<GitPath, string>;

  static async read(git: Git): Promise<IndexListing> {
    return new IndexListing(await git.bytes(["ls-files", "-z", "--stage", "-v"]));
  }

  /** Each line is "TAG MODE OBJECT STAGE", a tab and the path. */
  private constructor(output: Buffer) {
    this.#text = `\0${output.toString("latin1")}`;
  }

  paths(): GitPath[] {
    return this.#pathsAfter(".");
  }

  gitlinks(): GitPath[] {
    return this.#pathsAfter(`. ${GITLINK_MODE}`);
  }

  assumedUnchanged(): GitPath[] {
    return this.#pathsAfter("[a-z]");
  }

  skipped(): GitPath[] {
    return this.#pathsAfter("[Ss]");
  }

  /** The mode and the object, as in "100644 3fa9c1…". */
  entryOf(path: GitPath): string | undefined {
    this.#entries ??= new Map(
      [...this.#text.matchAll(/\0. (\d+ \w+) \d\t([^\0]+)/g)].map(([, entry = "", name = ""]) => [name, entry]),
    );
    return this.#entries.get(path);
  }

  #pathsAfter(start: string): GitPath[] {
    return [...this.#text.matchAll(new RegExp(`\\0${start} [^\\t]+\\t([^\\0]+)`, "g"))].map(([, path = ""]) => path);
  }
}
