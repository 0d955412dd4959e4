// Builds the repositories of a round, and its task file.
import type { Plan, Shape, TaskPlan } from "./plan";
import type { World } from "./world";

/** What the user has lying about: an edit, a staged file, untracked files and ignored ones. */
const USERS_FILES = `echo WORK-user-edit >README; echo WORK-user-notes >notes.txt
mkdir data; echo WORK-user-data >data/set.csv; echo BYPRODUCT >local.cfg; echo BYPRODUCT >secret.log`;

const SETUP = `echo BYPRODUCT >.env; tick; ln -sfn "$WORLD/project/data" data
mkdir -p deps generated; echo BYPRODUCT >deps/left-pad; echo BYPRODUCT >generated/schema; echo BYPRODUCT >lock`;
const CHECK = "echo BYPRODUCT >report.xml; tick; echo BYPRODUCT >check.log";

export function buildStage(world: World, plan: Plan): void {
  const tracked = plan.tasks.flatMap(({ moves }) => moves.map(({ name }) => name));
  const has = (shape: Shape, script: string): string => (plan.shapes.includes(shape) ? script : "");
  const hasSubmodule = plan.shapes.some((shape) => shape.endsWith("submodule"));
  world.sh(`git init -q origin; cd origin; mkdir src far .agents
    for name in README lock far/away .agents/keep src/keep ${tracked.map((name) => `src/${name}`).join(" ")}; do echo old >$name; done
    printf '*.log\\ndata/\\ndeps/\\n' >.gitignore; echo secret.log >.worktreeinclude; echo '*.rot filter=rot' >.gitattributes
    git add -A; git commit -qm first
    ${hasSubmodule ? "git init -q ../lib; echo old >../lib/code; git -C ../lib add -A; git -C ../lib commit -qm lib; git submodule -q add ../lib lib" : ""}
    git commit -qm second --allow-empty
    ${has("filter", "for way in clean smudge; do git config --global filter.rot.$way 'tr 0-9 5-90-4'; done")}
    ${has("split index", "git config --global core.splitIndex true")}`);
  const clone = `git clone -q ${has("shallow", "--depth=1")} "file://$WORLD/origin"`;
  const linked = "git -C primary checkout -q --detach; git -C primary worktree add -q ../project main";
  const bare = `${clone} --bare primary; git -C primary worktree add -q ../project main`;
  world.sh(`${has("bare", bare) || has("linked", `${clone} primary; ${linked}`) || `${clone} project`}
    ${has("two repositories", `${clone} other`)}
    cd project
    ${has("submodule", 'git -c submodule.lib.url="$WORLD/lib" submodule -q update --init')}
    ${has("sparse", "git sparse-checkout set --skip-checks src lib .agents")}
    ${USERS_FILES}`);
  world.write("tasks.yaml", JSON.stringify({ tasks: plan.tasks.map((task) => describeTask(world, task)) }));
}

function describeTask(world: World, task: TaskPlan): object {
  const { id, needs, moves } = task;
  const script = (name: string, lines: string): string => {
    world.write(`scripts/${name}`, `. "$WORLD/scripts/tick"\n${lines}\ntrue\n`);
    return `sh "$WORLD/scripts/${name}"`;
  };
  // A resumed agent goes on where it was. It ignores a plain stop within a move, so that no move is left half made.
  const once = (name: string, lines: string): string =>
    `[ -e "$WORLD/scripts/${name}.done" ] || {\ntrap '' TERM\n${lines}\ntouch "$WORLD/scripts/${name}.done"\ntrap - TERM\n}\ntick`;
  const failure = `[ -e "$WORLD/scripts/${id}.failed" ] || { touch "$WORLD/scripts/${id}.failed"; exit 1; }`;
  return {
    id,
    needs,
    isolation: "worktree",
    workspace: task.isInOtherRepository ? world.path("other") : world.project,
    run: script(id, [...moves.map((move) => once(move.name, move.script)), task.failsOnce ? failure : ""].join("\n")),
    setup: task.hasSetup ? script("setup", SETUP) : undefined,
    verify: task.hasCheck ? script("check", CHECK) : undefined,
    copy: task.copies ? ["local.cfg"] : undefined,
  };
}

/** The variables that git gives to a hook, and to an alias, of the user's checkout. */
export function variablesOfCaller(world: World, { startedFrom }: Plan): NodeJS.ProcessEnv {
  if (startedFrom === "shell") return {};
  const GIT_DIR = world.sh("git rev-parse --absolute-git-dir", world.project).trim();
  return startedFrom === "hook"
    ? { GIT_DIR, GIT_INDEX_FILE: `${GIT_DIR}/index`, GIT_PREFIX: "" }
    : { GIT_DIR, GIT_WORK_TREE: world.project, GIT_PREFIX: "", GIT_CONFIG_PARAMETERS: "'color.ui'='always'" };
}
