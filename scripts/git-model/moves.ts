// What an agent may do in its worktree. Each move has files of its own, so moves can follow each other in any order.

/** By path, the text that a fresh checkout must hold, or null if the path must be absent. "-> x" stands for a link. */
export type Files = Record<string, string | null>;

export interface Move {
  script: string;
  files: Files;
  /** No commit may be able to hold this work, so the task need not complete. */
  mayFallShort?: true;
  /** Something stays in the worktree alone, so `prune` need not remove that. */
  mayStay?: true;
}

/** `name` is unique in the round. `text` is the line by which the oracle knows this piece of work, wherever it lies. */
type MakeMove = (name: string, text: string) => Move;

const write = (path: string, text: string): string => `mkdir -p "$(dirname "${path}")"; echo ${text} >"${path}"`;
const commit = "git add -A; git commit -qm work";

/** A move that writes one new file, with `before` and `after` around that. */
const around =
  (before: string, after: string, more: Partial<Move> = {}): MakeMove =>
  (name, text) => ({
    script: [before, write(name, text), after].join("\n").replaceAll("NAME", name),
    files: { [name]: text },
    ...more,
  });

/** A move on the tracked file `src/NAME`, which the repository has for each move. */
const onTracked =
  (script: string, files: (path: string, text: string) => Files): MakeMove =>
  (name, text) => ({
    script: script.replaceAll("FILE", `src/${name}`).replaceAll("TEXT", text),
    files: files(`src/${name}`, text),
  });

const inPlace =
  (pathOf: (name: string) => string, more: Partial<Move> = {}): MakeMove =>
  (name, text) => ({ script: write(pathOf(name), text), files: { [pathOf(name)]: text }, ...more });

export const MOVES = {
  create: around("", ""),
  "odd name": inPlace((name) => `a dir/-${name} [é]*.txt`),
  "outside the sparse cone": inPlace((name) => `far/${name}`),
  "beside a by-product": inPlace((name) => `generated/${name}`),
  filtered: inPlace((name) => `${name}.rot`),
  edit: onTracked("echo TEXT >FILE", (path, text) => ({ [path]: text })),
  delete: onTracked("rm FILE", (path) => ({ [path]: null })),
  rename: onTracked("git mv FILE FILE.new; echo TEXT >FILE.new", (path, text) => ({
    [path]: null,
    [`${path}.new`]: text,
  })),
  "file to folder": onTracked("rm FILE; mkdir FILE; echo TEXT >FILE/in", (path, text) => ({
    [path]: null,
    [`${path}/in`]: text,
  })),
  "file to link": onTracked("rm FILE; ln -s nowhere FILE", (path) => ({ [path]: "-> nowhere" })),
  "assume unchanged": onTracked("git update-index --assume-unchanged FILE; echo TEXT >FILE", (path, text) => ({
    [path]: text,
  })),
  "skip worktree": onTracked("git update-index --skip-worktree FILE; echo TEXT >FILE", (path, text) => ({
    [path]: text,
  })),
  "stage, then edit": around("echo draft >NAME; git add NAME", ""),
  "intend to add": around("", "git add -N NAME"),
  commit: around("", commit),
  "commit by force": around("", "git add -f NAME .env; git commit -qm work"),
  amend: around("", "git add -A; git commit -q --amend --no-edit", { mayFallShort: true }),
  detach: around("git checkout -q --detach", commit),
  "rename branch": around("git branch -m renamed-NAME", ""),
  "switch branch": around("git switch -qc new-NAME", commit),
  "side branch": around("git switch -qc side-NAME", `${commit}; git checkout -q -`, { mayFallShort: true }),
  "detached commit": around("git checkout -q --detach", `${commit}; git checkout -q -`, { mayFallShort: true }),
  stash: around("", "git add NAME; git stash -q", { mayFallShort: true }),
  "killed git": around("", 'touch "$(git rev-parse --git-path index.lock)"'),
  "git init": (name, text) => ({
    script: `${write(`${name}/main`, text)}; (cd ${name}; git init -q; ${commit})`,
    files: { [`${name}/main`]: text },
    mayStay: true,
  }),
  "git init without a commit": (name, text) => ({
    script: `${write(`${name}/deep/main`, text)}; git init -q ${name}; git init -q ${name}/deep`,
    files: { [`${name}/deep/main`]: text },
    mayStay: true,
  }),
  "ignored file": (name, text) => ({ script: write(`${name}.log`, text), files: {}, mayStay: true }),
  "ignored file among setup's": (name, text) => ({ script: write(`deps/${name}`, text), files: {}, mayStay: true }),
  "file in lib": inPlace((name) => `lib/${name}`, { mayFallShort: true }),
  "commit in lib": (name, text) => ({
    script: `${write(`lib/${name}`, text)}; (cd lib; git add ${name}; git commit -qm work)`,
    files: { [`lib/${name}`]: text },
    mayFallShort: true,
  }),
} satisfies Record<string, MakeMove>;

export type MoveName = keyof typeof MOVES;
