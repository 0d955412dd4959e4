import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { expectClaudeStoppedByCost } from "./support/claude";
import {
  expectCauseNamed,
  expectQueuedJobNeverStarts,
  keepsEveryPromise,
  projectWith,
  until,
  words,
} from "./support/suite";

const kubectl = (...rest) => words("kubectl", "--namespace=oma", ...rest);

/** Every test runs with the example's role and no more. */
const withSettings = (settings) => ({
  kubernetes: { image: "localhost/worker:1", context: "limited", namespace: "oma", ...settings },
});

beforeAll(async () => {
  kubectl("apply", `--filename=${join(__dirname, "../../examples/runners/kubernetes.yaml")}`);
  await until(() => kubectl("get", "serviceaccounts", "--output=name").length > 0);
});

const engine = {
  runner: withSettings({ cpus: 0.1, memory_mb: 512 }),
  client: "kubectl",
  jobs: () => [...new Set(kubectl("get", "jobs,pods", "--output=jsonpath={.items[*].metadata.labels.job-name}"))],
  startBystander(name) {
    kubectl("create", "job", name, "--image=localhost/bare:1");
    return () => kubectl("delete", "job", name, "--cascade=foreground");
  },
  kill: ({ name }) => kubectl("delete", "pods", `--selector=job-name=${name}`, "--wait=false"),
};

keepsEveryPromise(engine);

test("neither the Job nor the pod's log holds a secret, the pod has no token, and the Job has a deadline", async () => {
  const box = projectWith({ ...engine.runner, pass_env: ["PASSED"] }, { env: { PASSED: "hanging" } });
  const oma = await box.startHanging({}, "--timeout", "10m");
  const { name, marker } = box.events("remote-job")[0];

  const { items } = JSON.parse(
    kubectl("get", "jobs,pods", `--selector=oma.marker=${marker}`, "--output=json").join(" "),
  );

  expect(JSON.stringify(items)).not.toContain("hanging");
  expect(kubectl("logs", `job/${name}`)).toEqual([]);
  expect(items[1].spec.volumes).toBeUndefined();
  expect(items[0].spec.activeDeadlineSeconds).toBeGreaterThan(500);
  expect(items[0].spec.activeDeadlineSeconds).toBeLessThan(620);
  oma.kill("SIGINT");
  expect((await oma.done).code).toBe(130);
});

test("a pod that waits shows as queued, spends the budget, and never starts after the stop", () =>
  expectQueuedJobNeverStarts(engine, withSettings({ node_selector: { pool: "later" } }), /didn't match/, () =>
    kubectl("label", "node", "n1", "pool=later"),
  ));

test("a missing image is named", () =>
  expectCauseNamed(withSettings({ image: "localhost/absent:1" }), /localhost\/absent:1/));
test("a missing Node is named", () =>
  expectCauseNamed(withSettings({ image: "localhost/bare:1" }), /Node is not installed/));
test("a wrong context is named", () => expectCauseNamed(withSettings({ context: "absent" }), /context.*absent/));
test("a namespace without the role is named", () =>
  expectCauseNamed(withSettings({ namespace: "default" }), /forbidden/));
test("a pod that cannot be made is named", () =>
  expectCauseNamed(withSettings({ service_account: "absent" }), /serviceaccount "absent" not found/));
test("a pod that no node can hold is named", () =>
  expectCauseNamed(withSettings({ cpus: 9999 }), /no node.*Insufficient cpu/));

test("a real Claude Code is stopped by --max-cost", () =>
  expectClaudeStoppedByCost(engine, withSettings({ image: "localhost/agent:1" }), "192.0.2.1"));
