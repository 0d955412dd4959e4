import { randomInt } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { hasNamespaces, isolated, STUBBORN } from "./support";

const RUN = "oma run --session-id s --grace-seconds 0.1";
const START = `${RUN} $FLAGS sh -c "$STUBBORN" & oma=$!; await '[ -e ready ]'`;

/** Below what is open already, but enough for the keeper's poll. */
const NO_DESCRIPTORS = "prlimit --nofile=3: --pid";

/** The limit on processes does not bind root, so root becomes an unused user who may still reach its files. */
const AS_LIMITED_USER =
  process.getuid() === 0
    ? ["setpriv", `--reuid=${randomInt(2 ** 20, 2 ** 30)}`, "--securebits=+no_setuid_fixup"].concat(
        ["--inh-caps", "--ambient-caps"].map((flag) => `${flag}=+dac_override`),
      )
    : [];

describe.runIf(hasNamespaces)("out of descriptors", () => {
  test("oma still ends its tree at the deadline, and says so", async () => {
    const script = `FLAGS="--timeout 6"; ${START}; ${NO_DESCRIPTORS} $oma; wait $oma; echo $? $(sleepers)`;

    const { lines, stderr } = await isolated(new Sandbox(), script);

    expect(lines, stderr).toEqual(["124 0"]);
  });

  test("oma ends the tree of a keeper that cannot", async () => {
    const script = `${START}; ${NO_DESCRIPTORS} $(keeper); kill $oma; wait $oma; echo $? $(sleepers)`;

    expect((await isolated(new Sandbox(), script)).lines).toEqual(["143 0"]);
  });

  test("a keeper on its own kills what it can at once, and the rest when it has descriptors again", async () => {
    const script = `${START}; await '[ $(sleepers) = 2 ]'
      ${NO_DESCRIPTORS} $(keeper); kill -STOP $oma; kill -VTALRM $(keeper)
      await '[ $(sleepers) = 1 ]'
      prlimit --nofile=64: --pid $(keeper)
      await '[ $(sleepers) = 0 ]'; echo gone`;

    expect((await isolated(new Sandbox(), script)).lines).toEqual(["gone"]);
  });

  test.each([48, 80])("tasks that %i descriptors cannot serve at once wait their turn", async (limit) => {
    const box = new Sandbox();
    const tasks = Array.from({ length: 40 }, (_, index) => ({ run: `sleep 0.03; echo ${index} >>ran` }));
    box.write("tasks.yaml", { concurrency: 40, tasks });

    const { code, stderr } = await box.sh(`prlimit --nofile=${limit} oma agent parallel tasks.yaml`);

    expect(code, stderr).toBe(0);
    expect(new Set(box.read("ran").trim().split("\n")).size).toBe(40);
  });

  test("a stop reaches the tasks that wait for descriptors, and none of them starts", async () => {
    const box = new Sandbox();
    box.write("tasks.yaml", { concurrency: 40, tasks: Array.from({ length: 40 }, () => ({ run: ["sleep", "600"] })) });

    const { lines, stderr } = await isolated(
      box,
      `prlimit --nofile=40 oma agent parallel tasks.yaml --session-id s >log 2>&1 & oma=$!
      await '[ $(sleepers) != 0 ]'; kill $oma; wait $oma; echo $? $(sleepers)`,
    );

    expect(lines, stderr).toEqual(["143 0"]);
    expect(new Set((await box.status("s")).tasks.map(({ state }) => state))).toEqual(new Set(["interrupted"]));
    expect(box.journal("s").filter(({ type }) => type === "start")).toHaveLength(1);
  });
});

describe.runIf(hasNamespaces)("out of processes", () => {
  const NO_PROCESSES = "prlimit --nproc=0 --pid";

  test.each([
    ["parallel", "agent parallel tasks.yaml --grace-seconds 0.1"],
    ["run", 'run --grace-seconds 0.1 sh -c "$STUBBORN"'],
  ])("stopping a tree needs none, in %s", async (_name, command) => {
    const box = new Sandbox();
    box.write("tasks.yaml", { tasks: [{ run: STUBBORN }] });
    const script = `oma ${command} & oma=$!; await '[ -e ready ]'
      for pid in $oma $(keeper); do ${NO_PROCESSES} $pid; done
      kill $oma; wait $oma; echo $? $(sleepers)`;

    const { lines, stderr } = await isolated(box, script, AS_LIMITED_USER);

    expect(lines, stderr).toEqual(["143 0"]);
    expect(stderr).toContain("SIGTERM");
  });

  test("a task that oma has no keeper for fails with the cause", async () => {
    const box = new Sandbox();
    const first = ": >ready; until [ -e go ]; do sleep 0.02; done";
    box.write("tasks.yaml", { concurrency: 1, tasks: [{ run: first }, { run: ": >second" }] });
    const script = `oma agent parallel tasks.yaml & await '[ -e ready ]'; ${NO_PROCESSES} $!; : >go; wait $!; echo $?`;

    const { lines, stderr } = await isolated(box, script, AS_LIMITED_USER);

    expect(lines, stderr).toEqual(["1"]);
    expect(stderr).toMatch(/cannot start the keeper: .*Resource temporarily unavailable/);
    expect(box.has("second")).toBe(false);
  });
});

describe.runIf(hasNamespaces)("a fork storm", () => {
  // Each is bounded by its own counter, whatever oma does.
  const STORMS = {
    "that doubles": `grow() { if [ $1 = 8 ]; then exec setsid sleep 600; fi
      [ $1 = 5 ] && : >ready; grow $(($1 + 1)) & grow $(($1 + 1)) & }; grow 0`,
    "whose processes fork and exit at once": `hop() { [ $1 = 20 ] && : >ready; [ $1 = 900 ] && exec sleep 600
      hop $(($1 + 1)) & }; for _ in 1 2 3; do hop 0; done`,
  };
  const ENDINGS = {
    "oma is told to stop": "kill $oma; wait $oma",
    "oma is killed": `kill -KILL $oma; await '[ -z "$(keeper)" ]'`,
    "the keeper is killed": "kill -KILL $keeper; wait $oma",
  };
  const cases = Object.keys(STORMS).flatMap((storm) => Object.keys(ENDINGS).map((ending) => [storm, ending]));

  test.each(cases)("%s is gone after %s", async (storm, ending) => {
    const box = new Sandbox();
    box.write("storm.sh", `trap '' TERM; exec 9>lock; flock 9; echo $PPID >keeper\n${STORMS[storm]}\nsleep 600`);
    // No search can be sure to see such processes, but the lock that they all share is free only once they are gone.
    const script = `oma run --grace-seconds 0 sh storm.sh & oma=$!; await '[ -e ready ]'; read keeper <keeper
      ${ENDINGS[ending]}; flock --nonblock lock echo gone`;

    expect((await isolated(box, script)).lines).toEqual(["gone"]);
  });
});
