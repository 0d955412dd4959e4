// The keys of a task and of a job, as a task file and the library's arguments have them.
import * as v from "valibot";
import { LIMITS } from "../../config/limits";
import { PERMISSIONS } from "../../config/permissions";
import { amount, argv, command, count, key, positiveSeconds, seconds, text, word } from "../../config/values";
import type { DraftJob } from "./draft";

const variableName = v.pipe(v.string(), v.regex(/^[^=\0]+$/, "is not a name for a variable"));

/** A command may hold commas, so a single one is not split as a list of names would be. */
const commands = v.union([v.array(text), text], "expected a list of commands");

const candidates = v.union(
  [
    v.pipe(count, v.minValue(1), v.maxValue(LIMITS.candidates)),
    v.pipe(
      v.array(v.strictObject({ vendor: v.optional(text), model: v.optional(text) })),
      v.minLength(1),
      v.maxLength(LIMITS.candidates),
    ),
  ],
  `expected a number from 1 to ${LIMITS.candidates}, or a list of vendor and model`,
);

export const landSchema = v.union(
  [
    v.boolean(),
    v.strictObject({
      into: key(text, "The branch. Default: the one that is checked out."),
      verify: key(command, "Must pass on the merged result."),
    }),
  ],
  "expected true, or into and verify",
);

export const taskOptions = {
  workspace: key(text, "The folder to work in. Default: the current one."),
  vendor: key(text, "The agent CLI."),
  fallback_vendors: key(v.array(text), "Tried in order after an auth or rate-limit error."),
  model: key(text, "Its provider, as in openai/gpt-5.5, picks the vendor."),
  permissions: key(v.picklist(PERMISSIONS), "Default workspace."),
  isolation: key(v.picklist(["none", "worktree"]), "With worktree, the task gets its own checkout and branch."),
  args: key(v.union([argv], "expected a list of arguments"), "More arguments for the vendor's CLI."),
  allow: key(commands, "Shell commands that the agent may run."),
  network: key(v.boolean(), "Opens the network in the vendor's sandbox."),
  copy: key(v.array(text), "Untracked or ignored files to bring into the worktree, as in .gitignore."),
  on_conflict: key(v.picklist(["block", "agent"]), "With agent, an agent resolves a merge conflict. Default block."),
  candidates: key(candidates, "Attempts that race, each in its own worktree: a number, or a list of vendor and model."),
  runner: key(text, "Where the task runs: a name under runners in the config."),
  setup: key(command, "Runs once per workspace, before the task."),
  verify: key(command, "Must exit with 0. A retry gets its output."),
  env: key(v.record(variableName, word), "Added to the environment."),
  retries: key(v.pipe(count, v.maxValue(LIMITS.retries)), "Attempts after the first. Default 0."),
  until_pass: key(v.boolean(), "Retry until the checks pass, the budget ends or nothing changes."),
  backoff_seconds: key(seconds, "Before the first retry; doubles up to 30. Default 0.5."),
  timeout_seconds: key(positiveSeconds, "For all of the task's attempts together."),
  attempt_timeout_seconds: key(positiveSeconds, "Ends one attempt's agent or command; retries go on."),
  verify_timeout_seconds: key(positiveSeconds, "Ends one check; retries go on."),
  idle_timeout_seconds: key(positiveSeconds, "Ends an attempt that prints nothing for this long."),
  reserve_seconds: key(seconds, "Stops the agent this long before the deadline, so that its checks still run."),
  warn_seconds: key(seconds, "The agent is told to wrap up this long before its end; 0 for never."),
  max_log_mb: key(v.pipe(amount, v.gtValue(0)), "Each log keeps its start and its end within this. Default 1024."),
  max_memory_mb: key(v.pipe(amount, v.gtValue(0)), "Ends an attempt whose processes together use more."),
};

export const taskSchema = v.strictObject({
  id: key(text, "Default: <agent>-<index>."),
  agent: key(text, "A name for the role, such as backend."),
  task: key(text, "The prompt, or the path of a file that holds it."),
  run: key(command, "A command, in place of an agent."),
  needs: key(v.array(text), "Ids of tasks that must complete first."),
  ...taskOptions,
});

export const jobSchema = v.strictObject({
  $schema: v.optional(v.string()),
  concurrency: key(v.pipe(count, v.minValue(1), v.maxValue(LIMITS.concurrency)), "Default 16."),
  fail_fast: key(v.boolean(), "The first task that fails stops the rest."),
  setup: key(command, "Runs once per oma command, in the project root, before any task."),
  land: key(landSchema, "Merges and checks the completed work as part of the job."),
  defaults: v.optional(v.strictObject(taskOptions)),
  tasks: v.pipe(
    v.array(taskSchema),
    v.minLength(1, "is empty"),
    v.maxLength(LIMITS.tasks, `more than ${LIMITS.tasks} tasks`),
  ),
});

/** `place` says where a key was written. */
export function toDraftJob(
  job: v.InferOutput<typeof jobSchema>,
  place: (keys: (string | number)[]) => string,
): DraftJob {
  const { tasks, defaults, concurrency, fail_fast: failFast, setup, land } = job;
  return {
    drafts: tasks,
    defaults,
    settings: { concurrency, failFast, setup, land: landSettingOf(land) },
    placeOf: (index, name) => {
      const isDefault = name in (defaults ?? {}) && !(name in (tasks[index] ?? {}));
      return place(isDefault ? ["defaults", name] : ["tasks", index, name]);
    },
  };
}

export function landSettingOf(land: v.InferOutput<typeof landSchema> | undefined): DraftJob["settings"]["land"] {
  return land === true ? {} : land || undefined;
}
