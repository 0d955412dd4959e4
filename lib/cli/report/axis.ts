import type { SessionReport } from "../../inspect/report";

/** Beyond this many times the work's own length, a deadline is left off the chart. */
const FARTHEST_DEADLINE = 4;
const MAX_TICKS = 7;
const UNITS = [
  { name: "d", seconds: 86_400, steps: [1, 2, 5, 10, 30, 100, 365, 1000] },
  { name: "h", seconds: 3600, steps: [1, 2, 3, 6, 12] },
  { name: "m", seconds: 60, steps: [1, 2, 5, 10, 15, 30] },
  { name: "s", seconds: 1, steps: [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30] },
];

/** The timeline's scale. */
export class Axis {
  readonly seconds: number;
  /** Where on it the deadline is, if it is. */
  readonly deadline?: number;

  constructor({ elapsedSeconds, budgetSeconds }: SessionReport) {
    const isNear = budgetSeconds !== null && budgetSeconds <= FARTHEST_DEADLINE * elapsedSeconds;
    this.deadline = isNear ? budgetSeconds : undefined;
    this.seconds = Math.max(elapsedSeconds, this.deadline ?? 0, 0.01) * 1.01;
  }

  /** As a CSS percentage. */
  place(seconds: number): string {
    return `${((100 * seconds) / this.seconds).toFixed(3)}%`;
  }

  ticks(): { seconds: number; label: string }[] {
    const steps = UNITS.toReversed().flatMap((unit) => unit.steps.map((count) => ({ ...unit, count })));
    const step = steps.find(({ seconds, count }) => seconds * count * MAX_TICKS >= this.seconds);
    if (!step) return [];
    // The last stretch is kept free, since a label needs room to its right.
    const length = Math.ceil((0.86 * this.seconds) / (step.seconds * step.count));
    return Array.from({ length }, (_, index) => ({
      seconds: index * step.count * step.seconds,
      label: index === 0 ? "0" : `${Number((index * step.count).toFixed(1))}${step.name}`,
    }));
  }
}
