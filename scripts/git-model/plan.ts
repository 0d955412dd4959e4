// Everything that a round does follows from its seed.
import fc from "fast-check";
import { MOVES, type Move, type MoveName } from "./moves";

const SHAPES = [
  "submodule",
  "empty submodule",
  "sparse",
  "shallow",
  "filter",
  "linked",
  "bare",
  "two repositories",
  "split index",
] as const;

const task = fc.record({
  moves: fc.array(fc.constantFrom(...(Object.keys(MOVES) as MoveName[])), { maxLength: 3 }),
  hasSetup: fc.boolean(),
  hasCheck: fc.boolean(),
  copies: fc.boolean(),
  failsOnce: fc.constantFrom(false, false, false, true),
});

/** `calls` is about how often the command calls git, so that the mishap can strike at any point of it. */
const mishap = (calls: number) =>
  fc.option(
    fc.record({
      kind: fc.constantFrom("SIGTERM", "SIGKILL", "cancel", "git fails"),
      /** It strikes at this call of git, or at this pause between the moves of an agent, a setup or a check. */
      at: fc.integer({ min: 1, max: calls }),
    }),
    { nil: undefined, freq: 3 },
  );

const round = fc.record({
  shapes: fc.subarray([...SHAPES], { maxLength: 4 }),
  startedFrom: fc.constantFrom("shell", "hook", "alias"),
  tasks: fc.array(task, { minLength: 1, maxLength: 3 }),
  lastNeedsTheRest: fc.boolean(),
  mishaps: fc.record({ run: mishap(60), resume: mishap(30), land: mishap(35), prune: mishap(25) }),
  prunesEarly: fc.boolean(),
  squashes: fc.boolean(),
});

type Drawn = typeof round extends fc.Arbitrary<infer Value> ? Value : never;
export type Shape = (typeof SHAPES)[number];
export type Mishap = Drawn["mishaps"]["run"];

export interface TaskPlan extends Omit<Drawn["tasks"][number], "moves"> {
  id: string;
  needs: string[];
  isInOtherRepository: boolean;
  moves: (Move & { kind: MoveName; name: string })[];
}

export interface Plan extends Omit<Drawn, "tasks"> {
  seed: number;
  tasks: TaskPlan[];
}

export function planRound(seed: number): Plan {
  const [drawn] = fc.sample(fc.noBias(round), { seed, numRuns: 1 }) as [Drawn];
  const ids = drawn.tasks.map((_, index) => `t${index}`);
  const tasks = drawn.tasks.map((one, index): TaskPlan => {
    const id = `t${index}`;
    const moves = one.moves.map((kind, place) => {
      const name = `${id}m${place}`;
      return { kind, name, ...MOVES[kind](name, `WORK-${name}`) };
    });
    const needs = drawn.lastNeedsTheRest && index === ids.length - 1 ? ids.slice(0, -1) : [];
    return { ...one, id, needs, moves, isInOtherRepository: index === 1 && drawn.shapes.includes("two repositories") };
  });
  return { ...drawn, seed, tasks };
}
