// What happens in a round follows from its seed. Which process a fault lands on, and where in its code, is up to timing.
import fc from "fast-check";

export interface Workload {
  habit: "plain" | "failing" | "deaf" | "obliging" | "daemon" | "hidden" | "forking" | "limited" | "breaking";
  seconds: number;
  /** It runs under an oma of its own. */
  nested?: { session: "join" | "child"; timeoutSeconds: number };
}

export interface Budget {
  /** Given as a timeout, or as the deadline that it comes to. */
  flag: "--timeout-seconds" | "--deadline" | "none";
  seconds: number;
  graceSeconds: number;
}

export type Work = {
  type: "run" | "unnamed-run" | "spawn" | "parallel" | "detached" | "landing" | "race";
  budget: Budget;
  workloads: Workload[];
  retries: number;
};

export type Role = "oma" | "keeper" | "agent";

/** `pick` chooses among the processes or tasks that there are by then. */
export type Action =
  | Work
  | { type: "resume"; budget: Budget; copies: number }
  | { type: "cancel" | "cleanup" | "delete-state" | "reuse-pids" | "git-clean" | "land" }
  | { type: "cancel-task"; pick: number }
  | { type: "hold-lock"; seconds: number }
  | { type: "kill"; role: Role; pick: number }
  | { type: "interrupt"; signal: "SIGINT" | "SIGTERM" | "SIGHUP"; pick: number }
  | { type: "freeze"; role: Role; pick: number; ms?: number };

export interface Move {
  /** The pause begins only once the latest command has started something or ended, so a slow machine plays alike. */
  awaitsStart: boolean;
  pauseMs: number;
  action: Action;
}

export interface Plan {
  seed: number;
  moves: Move[];
  /** How the oma commands that are still running are ended, before the last cleanup. A crash takes the keepers too. */
  ending: "SIGKILL" | "SIGTERM" | "crash";
  hasHealthyNeighbour: boolean;
  /** The project is a git repository, which landing and racing need. */
  isRepository: boolean;
}

/**
 * With oma and its keeper both killed, only the journal and the marker lead to a tree. So those rounds delete no state,
 * and have no daemon that clears its environment.
 */
type Mortal = "oma" | "keeper" | "both";

const ENDINGS: Record<Mortal, Plan["ending"][]> = {
  oma: ["SIGKILL", "SIGKILL", "SIGTERM"],
  keeper: ["SIGTERM"],
  both: ["crash", "crash", "SIGKILL"],
};

const { constant, constantFrom, integer, nat, oneof, record } = fc;
const pick = nat(999);

function sometimes<Value>(arbitrary: fc.Arbitrary<Value>, oneIn: number): fc.Arbitrary<Value | undefined> {
  return oneof({ arbitrary, weight: 1 }, { arbitrary: constant(undefined), weight: oneIn - 1 });
}

const budget: fc.Arbitrary<Budget> = record({
  flag: constantFrom("--timeout-seconds", "--deadline", "none"),
  seconds: constantFrom(0.4, 1, 2.5, 30, 60, 120, 300, 600),
  graceSeconds: constantFrom(0, 0.05, 0.3),
});

function work(mortal: Mortal, isRepository: boolean): fc.Arbitrary<Work> {
  const habits = ["plain", "failing", "deaf", "obliging", "daemon", "forking", "limited", "breaking"] as const;
  const workload = record({
    habit: constantFrom(...habits, ...(mortal === "both" ? [] : (["hidden"] as const))),
    seconds: constantFrom(0, 0.05, 0.2, 0.5, 600, 600),
    nested: sometimes(record({ session: constantFrom("join", "child"), timeoutSeconds: constantFrom(0.3, 900) }), 7),
  });
  const types: Work["type"][] = ["run", "unnamed-run", "spawn", "parallel", "parallel", "detached"];
  if (isRepository) types.push("landing", "landing", "landing", "landing", "race", "race", "race");
  return constantFrom(...types).chain((type) => {
    const [minLength, maxLength] = type === "parallel" || type === "detached" || type === "landing" ? [2, 5] : [1, 1];
    // Work that never ends would seldom let a round get as far as landing.
    const brief = workload.map((one) => ({ ...one, seconds: Math.min(one.seconds, 0.05) }));
    const workloads = fc.array(type === "landing" ? brief : workload, { minLength, maxLength });
    return record({ type: constant(type), budget, workloads, retries: nat(2) });
  });
}

function action(mortal: Mortal, isRepository: boolean): fc.Arbitrary<Action> {
  const killable: Role[] = mortal === "both" ? ["oma", "keeper"] : [mortal];
  const weighted: [number, fc.Arbitrary<Action>][] = [
    [3, work(mortal, isRepository)],
    [3, record({ type: constant("resume"), budget, copies: constantFrom(1, 1, 2) })],
    [2, record({ type: constant("cancel") })],
    [1, record({ type: constant("cleanup") })],
    [1, record({ type: constant("cancel-task"), pick })],
    [mortal === "both" ? 0 : 2, record({ type: constant("delete-state") })],
    [isRepository ? 2 : 0, record({ type: constant("git-clean") })],
    [isRepository ? 3 : 0, record({ type: constant("land") })],
    [1, record({ type: constant("reuse-pids") })],
    [1, record({ type: constant("hold-lock"), seconds: constantFrom(0.1, 0.5) })],
    [6, record({ type: constant("kill"), role: constantFrom<Role[]>(...killable, ...killable, "agent"), pick })],
    [1, record({ type: constant("interrupt"), signal: constantFrom("SIGINT", "SIGTERM", "SIGHUP"), pick })],
    [
      4,
      record({
        type: constant("freeze"),
        role: constantFrom("oma", "oma", "keeper", "agent"),
        pick,
        ms: constantFrom(30, 300, 1200, undefined),
      }),
    ],
  ];
  return oneof(...weighted.map(([weight, arbitrary]) => ({ weight, arbitrary })));
}

function move(action: fc.Arbitrary<Action>): fc.Arbitrary<Move> {
  const pauseMs = oneof(nat(20), integer({ min: 20, max: 400 }));
  return record({ awaitsStart: constantFrom(true, true, true, false), pauseMs, action });
}

export function planRound(seed: number): Plan {
  const plan = fc.tuple(constantFrom<Mortal[]>("oma", "keeper", "both"), fc.boolean()).chain(([mortal, isRepository]) =>
    record({
      seed: constant(seed),
      isRepository: constant(isRepository),
      moves: fc
        .tuple(
          move(work(mortal, isRepository)),
          fc.array(move(action(mortal, isRepository)), { minLength: 4, maxLength: 10 }),
        )
        .map(([first, rest]) => [first, ...rest]),
      ending: constantFrom(...ENDINGS[mortal]),
      hasHealthyNeighbour: constantFrom(true, false, false, false, false, false),
    }),
  );
  return fc.sample(plan, { seed, numRuns: 1, unbiased: true })[0] as Plan;
}
