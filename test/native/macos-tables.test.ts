// The macOS logic on made-up input: unique ids and reused PIDs, which Linux has not got or will not give on demand.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { BUILD_LIMIT_MS, buildProgram } from "./programs";

const LAUNCHD = { pid: 1, id: 1, parent: 0, creator: 0, session: 1 };
const KEEPER = { pid: 2, id: 10, parent: 1, creator: 1, session: 2 };
const LEADER = { pid: 3, id: 11, parent: 2, creator: 10, session: 3 };
const orphan = (fields) => ({ pid: 7, id: 20, parent: 1, creator: 1, session: 99, ...fields });

describe.runIf(process.platform === "linux")("macOS", () => {
  let driver: string;
  beforeAll(async () => {
    driver = await buildProgram("table-driver");
  }, BUILD_LIMIT_MS);

  /** Takes `[ms, processes]` for each scan, with `[]` added once the keeper is dead, and gives the ids of each one's members. */
  function track(...scans) {
    const row = ({ pid, id, parent, creator, session, zombie, coalition = 5, byLaunchd = false, marked = false }) =>
      [pid, id, parent, creator, session, !zombie, coalition, byLaunchd, marked].map(Number);
    const tables = scans.map(([ms, rest, keeper = [KEEPER]]) => {
      const table = [LAUNCHD, ...keeper, ...rest];
      return [ms, table.length, table.map(row)];
    });
    const input = [KEEPER.pid, KEEPER.id, LEADER.pid, LEADER.id, tables].flat(4).join(" ");
    const lines = execFileSync(driver, ["tracker"], { input, encoding: "utf8" }).split("\n").slice(0, -1);
    return lines.map((line) => line.split(" ").filter(Boolean).map(Number));
  }

  describe("the tracker", () => {
    test("finds an orphan by its creator's id, however late", () => {
      expect(track([0, [LEADER]], [60_000, [orphan({ creator: LEADER.id })]])).toEqual([[11], [20]]);
    });

    test("finds an orphan through a zombie that it never saw alive", () => {
      const middle = { pid: 5, id: 12, parent: 3, creator: 11, session: 5, zombie: true };
      expect(track([0, [LEADER, middle, orphan({ session: 5 })]])).toEqual([[11, 20]]);
    });

    test("finds an orphan in a session that a member opened after it was last seen", () => {
      const middle = { pid: 5, id: 12, parent: 3, creator: 11, session: 3 };
      expect(track([0, [LEADER, middle]], [500, [orphan({ session: 5 })]])[1]).toEqual([20]);
    });

    test("follows a session for as long as somebody is in it", () => {
      const scans = [1, 2, 3, 4, 5].map((step) => [
        step * 1500,
        [orphan({ pid: 20 + step, id: 20 + step, session: 3 })],
      ]);
      expect(track(...scans)).toEqual([[21], [22], [23], [24], [25]]);
    });

    test("does not trust a session's number after a long gap", () => {
      expect(track([0, [LEADER]], [60_000, [orphan({ session: 3 })]])[1]).toEqual([]);
    });

    test("leaves a stranger with the leader's PID alone, and its session", () => {
      const stranger = orphan({ pid: 3, id: 19, session: 3 });
      expect(track([0, [LEADER]], [1, [stranger, orphan({ parent: 3, creator: 19, session: 3 })]])[1]).toEqual([]);
    });

    test("leaves the rest of a terminal's session alone", () => {
      expect(track([0, [{ ...LEADER, session: 99 }, orphan({ session: 99 })]])).toEqual([[11]]);
    });

    describe("beside a daemon, and an app that `open` gave the marker", () => {
      const daemon = orphan({ marked: true });
      const app = orphan({ pid: 8, id: 21, marked: true, coalition: 6 });
      const helper = orphan({ pid: 9, id: 22, parent: 8, creator: 21, marked: true, coalition: 6 });

      test("takes only the daemon", () => {
        expect(track([0, [daemon, app, helper]])).toEqual([[20]]);
      });

      test("takes only the daemon once the keeper is dead", () => {
        const service = orphan({ pid: 10, id: 23, byLaunchd: true });
        expect(track([0, [daemon, { ...app, byLaunchd: true }, helper, service], []])).toEqual([[20]]);
      });
    });

    const histories = fc.array(
      fc.tuple(fc.constantFrom("fork", "fork", "fork", "exit", "exit", "setsid", "exec", "scan"), fc.nat()),
      { minLength: 40, maxLength: 200 },
    );

    test("never takes a stranger, and never loses a member, as PIDs come round", () => {
      const property = fc.property(histories, (history) => {
        const { scans, ours } = simulate(history, { scanAfterForks: false });
        const found = track(...scans);
        for (const [index, ids] of found.entries()) {
          expect(ours[index]).toEqual(expect.arrayContaining(ids));
          expect(ids).toEqual(expect.arrayContaining(ours[index].filter((id) => found[index - 1]?.includes(id))));
        }
      });
      fc.assert(property, { seed: 1, numRuns: 200 });
    });

    test("finds every member if it looks after each fork", () => {
      const property = fc.property(histories, (history) => {
        const { scans, ours } = simulate(history, { scanAfterForks: true });
        expect(track(...scans).map((ids) => ids.sort((a, b) => a - b))).toEqual(ours);
      });
      fc.assert(property, { seed: 2, numRuns: 200 });
    });
  });

  describe("KERN_PROCARGS2", () => {
    function split(count, text) {
      const input = Buffer.concat([Buffer.from(Int32Array.of(count).buffer), Buffer.from(text)]);
      return execFileSync(driver, ["strings"], { input, encoding: "utf8" }).split("\n");
    }

    test.each([
      ["a plain process", 2, "/bin/x\0\0\0x\0-v\0A=1\0B=2\0", ["x\0-v\0", "A=1\0B=2\0"]],
      ["an empty argument", 3, "/x\0x\0\0A=1\0B=2\0", ["x\0\0A=1\0", "B=2\0"]],
      ["a hidden environment", 2, "/bin/sleep\0\0sleep\0" + "9\0", ["sleep\0" + "9\0", ""]],
      ["a title written over the arguments", 2, "/node\0npm\0\0\0\0A=1\0", ["npm\0\0", "\0\0A=1\0"]],
      ["a count that is too large", 2 ** 31 - 1, "/x\0x\0cut", ["x\0cut", ""]],
      ["a negative count", -1, "/x\0x\0", ["", "x\0"]],
      ["a path without an end", 1, "/x", ["", ""]],
    ])("splits %s", (_name, count, text, expected) => {
      expect(split(count, text)).toEqual(expected);
    });
  });
});

/** A system with few PIDs, handed out in turn as xnu does; going through all of them outlasts the tracker's trust. */
function simulate(history, { scanAfterForks }) {
  const [pids, msPerPid] = [24, 250];
  const shell = { pid: 4, id: 5, parent: 1, creator: 1, session: 4, ours: false };
  let table = [shell, { ...LEADER, ours: true }];
  let [ms, lastPid, lastId] = [0, 4, LEADER.id];
  const [scans, ours] = [[], []];
  const scan = () => {
    scans.push([ms, structuredClone(table).reverse()]);
    ours.push(table.filter((one) => one.ours).map((one) => one.id));
  };
  const freedAt = new Map();
  const isTaken = (pid) => table.some((one) => one.pid === pid || one.session === pid);

  for (const [action, choice] of history) {
    const actor = table[choice % table.length];
    if (action === "fork" && table.length < pids / 3) {
      do {
        lastPid = lastPid === pids ? 3 : lastPid + 1;
        ms += msPerPid;
      } while (isTaken(lastPid) || ms - (freedAt.get(lastPid) ?? -Infinity) <= 2000);
      table.push({ ...actor, pid: lastPid, id: ++lastId, parent: actor.pid, creator: actor.id });
      if (scanAfterForks) scan();
    }
    if (action === "exit" && actor !== shell) {
      table = table.filter((one) => one !== actor);
      for (const child of table) if (child.parent === actor.pid) child.parent = 1;
    }
    if (action === "exit" || action === "setsid") for (const pid of [actor.pid, actor.session]) freedAt.set(pid, ms);
    if (action === "setsid") actor.session = actor.pid;
    if (action === "exec" && actor.parent === 1) actor.creator = 1;
    if (action === "scan") scan();
  }
  scan();
  return { scans, ours };
}
