// What is true on disk, found with the shell and git alone.
import type { Files } from "./moves";
import type { World } from "./world";

/** The pieces of work that exist anywhere: in a file, or in a commit that a ref or a stash of any repository holds. */
export function findWork(world: World): Set<string> {
  const found = world.sh(`
    grep -rhoa 'WORK-[a-z0-9-]*' --exclude-dir=.git --exclude-dir=objects --exclude-dir=scripts --exclude-dir=fresh --exclude-dir=executions . || true
    for objects in $(find . -name objects -type d -prune ! -path './fresh/*' ! -path './origin/*' ! -path './lib/*'); do
      git="git --git-dir=\${objects%/objects} --work-tree=."
      { $git log --all --text --textconv -p -m --format= $($git rev-list -g --ignore-missing refs/stash) || true; } 2>/dev/null |
        grep -ao 'WORK-[a-z0-9-]*' | sed 'p; y/0123456789/5678901234/'
    done`);
  return new Set(found.split("\n").filter((line) => /^WORK-(user|t[0-4])/.test(line)));
}

/** The user's branch, index and files. */
export function describeUsersCheckout(world: World): string {
  return world.sh(
    `git symbolic-ref HEAD; git rev-parse HEAD; git ls-files -s -v; git config --local --list
    find . -name .git -prune -o -path ./.agents/state -prune -o ! -type d -print | sort | tr '\\n' '\\0' | xargs -0 cksum 2>&1 || true`,
    world.project,
  );
}

/** How a fresh clone of `branch` differs from the first commit that the tasks saw. */
export function readFreshCheckout(world: World, repository: string, branch: string): Files {
  const listing = world.sh(`rm -rf fresh; git clone -q --branch '${branch}' '${repository}' fresh 2>/dev/null; cd fresh
    git diff-tree -r -z --name-only "$(git -C ../origin rev-parse main)" HEAD | tr '\\0' '\\n' | while read -r path; do
      if [ -L "$path" ]; then text="-> $(readlink "$path")"; elif [ -f "$path" ]; then text=$(cat "./$path"); else text=; fi
      printf '%s\\t%s\\n' "$path" "$text"
    done`);
  const entries = listing
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("\t"));
  return Object.fromEntries(entries.map(([path, text]) => [path, text || null]));
}

export function compareFiles(actual: Files, expected: Files): string[] {
  return [...new Set([...Object.keys(actual), ...Object.keys(expected)])]
    .filter((path) => actual[path] !== expected[path])
    .map((path) => `${path} is ${describe(actual[path])}, and should be ${describe(expected[path])}`);
}

function describe(text: string | null | undefined): string {
  return text === undefined ? "as before" : text === null ? "deleted" : JSON.stringify(text);
}
