import fc from "fast-check";
import { expect, test } from "vitest";
import { Plan } from "../../lib/tasks/input/plan";
import { SEEDED } from "../config/support";
import { Sandbox } from "../support/sandbox";

const CHECKS = [{ id: "unit", criteria: ["a"], command: ["sleep", 1], cwd: "." }];

function read(plan, box = new Sandbox()) {
  box.write(".agents/results/plan-s.json", plan);
  return new Plan(box.dir, "s");
}

test("keys of planning tools are ignored", () => {
  const extra = {
    title: "t",
    priority: 1,
    inputs: ["a"],
    dependents: ["b"],
    checklist: ["c"],
    acceptance_criteria: [{}],
  };
  const plan = read({ goal: "g", tasks: [{ id: "api", agent: "backend", requiredChecks: CHECKS, ...extra }] });
  const task = plan.findByAgent("backend");
  expect(task).toMatchObject({ id: "api", retry_policy: "manual", dependencies: [] });
  expect(plan.checksOf(task, plan.root)).toEqual([{ id: "unit", command: ["sleep", "1"], cwd: "" }]);
});

test.each([
  [{ checks: CHECKS }, /tasks\[0\]\.checks: has no effect/],
  [{ verification: CHECKS[0] }, /has no effect/],
  [{ verify: "npm test" }, /has no effect/],
  [{ required_checks: [], required_check: CHECKS }, /did you mean "required_checks"/],
  [{ required_checks: CHECKS[0] }, /expected a list/],
  [{ required_checks: [{ command: "npm test" }] }, /command: expected a list/],
  [{ required_checks: [{ cmd: ["true"] }] }, /command: is required/],
  [{ dependancies: ["b"] }, /did you mean "dependencies"/],
  [{ retry_policy: "always" }, /retry_policy: expected/],
])("refuses a task with %j", (keys, message) => {
  expect(() => read({ tasks: [{ id: "api", ...keys }] })).toThrow(message);
});

test.each([
  [{ tasks: [{ id: "api" }], required_checks: CHECKS }],
  [{ phases: [{ tasks: [{ id: "api", required_checks: CHECKS }] }] }],
  [{ taks: [{ id: "api", required_checks: CHECKS }] }],
  [{ tasks: [{ id: "api", subtasks: [{ id: "b", required_checks: CHECKS }] }] }],
])("refuses checks that belong to no task: %j", (plan) => {
  expect(() => read(plan)).toThrow(/checks go in a task's/);
});

test("refuses checks of a task that no id can name", () => {
  expect(() => read({ tasks: [{ title: "api", required_checks: CHECKS }] })).toThrow(/tasks\[0\]\.id/);
});

test.each([
  [{ id: "api", dependencies: ["apj"] }, /no task "apj"; did you mean "api"/],
  [{ id: "api", depends_on: ["api"] }, /a cycle/],
  [{ title: "no id" }, /not a valid name/],
])("a fault in the graph stops only what runs the plan in order: %j", (task, message) => {
  const plan = read({ tasks: [task] });
  expect(() => plan.orderedTasks()).toThrow(message);
});

test.each([
  [[{ id: 1 }, { id: 2, agent: "qa", description: "do", depends_on: [1] }]],
  [
    [
      { id: 1, deps: "none" },
      { id: 2, owner: "qa", title: "do", deps: [1] },
    ],
  ],
  [[{ taskId: 1 }, { taskId: 2, assignee: "qa/design", name: "do", dependsOn: "1" }]],
  [{ 1: "first", 2: { agent: ["qa"], task: "do", dependencies: [], blocked_by: [{ id: 1 }] } }],
])("reads the tasks %j", (tasks) => {
  const second = read({ tasks }).orderedTasks().get("2");
  expect(second).toMatchObject({ agent: "qa", task: "do", dependencies: ["1"] });
});

test.each([[{ summary: "x", phases: [] }], [{ priorities: [{ tasks: ["a"] }] }], [{ tasks: null }], [{ tasks: 3 }]])(
  "%j is a plan without tasks",
  (plan) => expect(read(plan).orderedTasks().size).toBe(0),
);

test.each([
  ["", /holds no plan/],
  ['// the plan\n{"tasks": []}', /a comment starts with "#"/],
])("refuses the file %j", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("a title and its acceptance criteria make a prompt", () => {
  const tasks = [{ id: "a", title: "Add login", acceptance: ["it works", { id: "c2", description: "it is tested" }] }];
  expect(read({ tasks }).tasks.get("a").task).toBe("Add login\n\nIt is done when:\n- it works\n- it is tested");
});

test("however required_checks is mistyped, the checks are read or the plan is refused", () => {
  const box = new Sandbox();
  const edit = fc.tuple(fc.nat(14), fc.nat(1), fc.constantFrom(..."aeqsX_- ", ""));
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), (edits) => {
    const key = edits.reduce(
      (text, [at, cut, typed]) => text.slice(0, at) + typed + text.slice(at + cut),
      "required_checks",
    );
    let checks: unknown;
    try {
      checks = read({ tasks: [{ id: "api", [key]: CHECKS }] }, box).tasks.get("api").required_checks;
    } catch (error) {
      return expect(error.message).toContain('"required_checks"') && true;
    }
    return checks.length === 1;
  });
  fc.assert(property, SEEDED);
});

test("an agent with several tasks must name one, if checks depend on which", () => {
  const tasks = [
    { id: "a", agent: "qa", required_checks: CHECKS },
    { id: "b", agent: "qa" },
  ];
  expect(() => read({ tasks }).findByAgent("qa")).toThrow(/give a task id/);
});
