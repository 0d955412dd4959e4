import { dirname, resolve } from "node:path";
import * as v from "valibot";
import { LIMITS } from "../../config/limits";
import { PERMISSIONS } from "../../config/permissions";
import { UserFile } from "../../config/user-file";
import { amount, command, count, key, positiveSeconds, seconds, text, word } from "../../config/values";
import type { DraftJob } from "./draft";

const variableName = v.pipe(v.string(), v.regex(/^[^=\0]+$/, "is not a name for a variable"));

const options = {
  workspace: key(text, "The folder to work in. Default: the current one."),
  vendor: key(text, "The agent CLI."),
  fallback_vendors: key(v.array(text), "Tried in order after an auth or rate-limit error."),
  model: key(text, "Its provider, as in openai/gpt-5.5, picks the vendor."),
  permissions: key(v.picklist(PERMISSIONS), "Default workspace."),
  isolation: key(v.picklist(["none", "worktree"]), "With worktree, the task gets its own checkout and branch."),
  setup: key(command, "Runs once per workspace, before the task."),
  verify: key(command, "Must exit with 0. A retry gets its output."),
  env: key(v.record(variableName, word), "Added to the environment."),
  retries: key(v.pipe(count, v.maxValue(LIMITS.retries)), "Attempts after the first. Default 0."),
  backoff_seconds: key(seconds, "Before the first retry; doubles up to 30. Default 0.5."),
  timeout_seconds: key(positiveSeconds, "For all of the task's attempts together."),
  idle_timeout_seconds: key(positiveSeconds, "Ends an attempt that prints nothing for this long."),
  reserve_seconds: key(seconds, "Stops the agent this long before the deadline, so that its checks still run."),
  max_memory_mb: key(v.pipe(amount, v.gtValue(0)), "Ends an attempt whose processes together use more."),
};

const task = v.strictObject({
  id: key(text, "Default: <agent>-<index>."),
  agent: key(text, "A name for the role, such as backend."),
  task: key(text, "The prompt, or the path of a file that holds it."),
  run: key(command, "A command, in place of an agent."),
  needs: key(v.array(text), "Ids of tasks that must complete first."),
  ...options,
});

export const taskFileSchema = v.strictObject({
  $schema: v.optional(v.string()),
  concurrency: key(v.pipe(count, v.minValue(1), v.maxValue(LIMITS.concurrency)), "Default 16."),
  fail_fast: key(v.boolean(), "The first task that fails stops the rest."),
  setup: key(command, "Runs once per oma command, in the project root, before any task."),
  defaults: v.optional(v.strictObject(options)),
  tasks: v.pipe(
    v.array(task),
    v.minLength(1, "is empty"),
    v.maxLength(LIMITS.tasks, `more than ${LIMITS.tasks} tasks`),
  ),
});

export function readTaskFile(path: string): DraftJob {
  const file = new UserFile(path);
  const { tasks, defaults, concurrency, fail_fast: failFast, setup } = file.validate(taskFileSchema);
  return {
    drafts: tasks,
    defaults,
    settings: { concurrency, failFast, setup },
    folder: dirname(resolve(path)),
    placeOf: (index, name) => {
      const isDefault = name in (defaults ?? {}) && !(name in (tasks[index] ?? {}));
      return file.place(isDefault ? ["defaults", name] : ["tasks", index, name]);
    },
  };
}
