import { expect, test } from "vitest";
import { fold } from "../../lib/journal/fold";
import { SessionView } from "../../lib/session/view";
import { decideResume } from "../../lib/tasks/resume/decisions";

const NOW = 10_000;

const begun = (task) => ({ type: "begin", task, run: "run" });
const ended = (task, outcome, attempts = 1) => [
  ...Array(attempts).fill(begun(task)),
  { type: "finish", task, outcome },
];

/** The planned status of each task, in a session that no command is working in. */
function plan(tasks, events, rules = {}) {
  const specs = tasks.map((task) => ({ prompt: "work", workspace: ".", ...task }));
  const state = fold([{ type: "tasks", settings: {}, specs }, ...events].map((event) => ({ ...event, at: 0 })));
  return decideResume(new SessionView("unused", state, NOW), specs, rules).map(({ status }) => status);
}

test.each([
  ["that has completed", {}, ended("a", "completed"), {}, "reused"],
  ["that never started", {}, [], {}, "ready"],
  ["that its caller still has in hand", {}, [begun("a")], {}, "running"],
  ["without a prompt", { prompt: undefined }, ended("a", "failed"), {}, "blocked"],
  ["that failed twice", {}, ended("a", "failed", 2), {}, "ready"],
  ["that failed three times", {}, ended("a", "failed", 3), {}, "blocked"],
  ["that asks for more retries", { retries: 3 }, ended("a", "failed", 3), {}, "ready"],
  ["past --max-attempts", { retries: 3 }, ended("a", "failed"), { maxAttempts: 1 }, "blocked"],
  ["out of attempts, under a new budget", {}, ended("a", "failed", 3), { freshBudget: true }, "ready"],
  ["whose own time is up", { timeoutMs: NOW }, ended("a", "interrupted"), {}, "blocked"],
  ["whose own time is up, under a new budget", { timeoutMs: 1 }, ended("a", "timeout"), { freshBudget: true }, "ready"],
  ["that is manual", { manual: true }, ended("a", "failed"), {}, "blocked"],
  ["that is manual, but never started", { manual: true }, [], {}, "ready"],
  ["that is manual, and was tried in an earlier session", { manual: true, triedBefore: true }, [], {}, "blocked"],
])("a task %s", (_, task, events, rules, status) => {
  expect(plan([{ id: "a", ...task }], events, rules)).toEqual([status]);
});

test("what is held back holds back all that depends on it, but what has completed stays so", () => {
  const tasks = [
    { id: "grandchild", needs: ["child"] },
    { id: "child", needs: ["open"] },
    { id: "open" },
    { id: "done", needs: ["open"] },
    { id: "free", needs: ["done"] },
  ];

  const statuses = plan(tasks, [begun("open"), ...ended("done", "completed")]);

  expect(statuses).toEqual(["blocked", "blocked", "running", "reused", "ready"]);
});

test("a cycle, which an edited plan can bring in, blocks its tasks", () => {
  expect(plan([{ id: "a", needs: ["a"] }, { id: "b" }], [])).toEqual(["blocked", "ready"]);
});
