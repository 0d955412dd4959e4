import { describe, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { hasNamespaces, isolated } from "./support";

const JOURNAL = ".agents/state/executions/s/journal.jsonl";
const SMALL_DISK = "mkdir .agents/state; mount -t tmpfs -o size=256k disk .agents/state";
const RUN = "oma run --session-id s --grace-seconds 0.1";
const START = `${RUN} $FLAGS sh -c "$STUBBORN" & oma=$!; await '[ -e ready ] && grep -q leader ${JOURNAL}'`;

// A full disk still takes what fits in a file's last page, so the journal is padded to the end of that.
const FILL = `if [ -e ${JOURNAL} ]; then
  head -c $((4096 - $(stat -c %s ${JOURNAL}) % 4096)) /dev/zero | tr '\\0' '\\n' >>${JOURNAL}
fi
cat /dev/zero >.agents/state/ballast 2>/dev/null`;

const FAULTS = [
  { name: "full", cause: FILL, mend: "rm .agents/state/ballast", message: /no space left/ },
  {
    name: "read-only",
    cause: "mount --bind .agents/state .agents/state; mount -o remount,bind,ro .agents/state",
    mend: "umount -l .agents/state",
    message: /read-only/,
  },
];

describe.runIf(hasNamespaces).each(FAULTS)("with a $name disk", ({ cause, mend, message }) => {
  const play = (script) => isolated(new Sandbox(), `${SMALL_DISK}\n${script}`);

  test("nothing starts in a new session, which works once the disk does", async () => {
    const { lines, stderr } = await play(`${cause}
      ${RUN} echo ran; echo $?
      ${mend}
      ${RUN} echo ran`);

    expect(lines).toEqual(["125", "ran"]);
    expect(stderr).toMatch(message);
    expect(stderr).toContain(".agents/state/executions");
  });

  test("a stored session never gets a fresh budget", async () => {
    const deadline = "printenv OMA_EXECUTION_DEADLINE";
    const { lines, stderr } = await play(`${RUN} --timeout 1h ${deadline}
      ${cause}
      ${RUN} --timeout 9h ${deadline}; echo $?
      ${mend}
      ${RUN} --timeout 9h ${deadline}`);

    expect(lines).toEqual([expect.stringMatching(/^\d{4}-/), "125", lines[0]]);
    expect(stderr).toMatch(message);
  });

  test("a running tree stops at its deadline, and the session stays closed", async () => {
    const { lines } = await play(`FLAGS="--timeout 6"; ${START}
      ${cause}
      wait $oma; echo $? $(sleepers)
      ${mend}
      ${RUN} --timeout 1h echo ran; echo $?`);

    expect(lines).toEqual(["124 0", "124"]);
  });

  test("no further task starts, and the command fails with the cause", async () => {
    const box = new Sandbox();
    const first = ": >ready; until [ -e go ]; do sleep 0.02; done";
    box.write("tasks.yaml", { concurrency: 1, tasks: [{ run: first }, { run: ": >second" }] });

    const { lines, stderr } = await isolated(
      box,
      `${SMALL_DISK}
      oma agent parallel tasks.yaml --session-id s & await '[ -e ready ] && grep -q leader ${JOURNAL}'
      ${cause}
      : >go; wait $!; echo $?`,
    );

    expect(lines).toEqual(["1"]);
    expect(box.has("second")).toBe(false);
    expect(stderr.toLowerCase()).toMatch(message);
  });

  test("cancel stops the tree, and says that it could not close the session", async () => {
    const { lines, stderr } = await play(`${START}
      ${cause}
      oma agent cancel s 2>message; echo $? $(sleepers); cat message`);

    expect(lines, stderr).toEqual(["125 0", expect.stringMatching(message)]);
    expect(lines[1]).toContain("the cancel is not recorded");
  });

  test("cleanup stops what a crash has left", async () => {
    const { lines, stderr } = await play(`${START}
      kill -STOP $oma; kill -KILL $(keeper) $oma; wait $oma
      ${cause}
      oma cleanup -y >/dev/null; echo $? $(sleepers)`);

    expect(lines).toEqual(["125 0"]);
    expect(stderr).toMatch(message);
  });
});
