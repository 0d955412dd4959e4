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
  [{ depends_on: ["b"] }, /did you mean "dependencies"/],
  [{ dependencies: ["apj"] }, /no task "apj"; did you mean "api"/],
  [{ dependencies: ["api"] }, /a cycle/],
  [{ retry_policy: "always" }, /retry_policy: expected/],
])("refuses a task with %j", (keys, message) => {
  expect(() => read({ tasks: [{ id: "api", ...keys }] })).toThrow(message);
});

test("refuses checks that belong to no task", () => {
  expect(() => read({ tasks: [{ id: "api" }], required_checks: CHECKS })).toThrow(/checks go in a task's/);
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
