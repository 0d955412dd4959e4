import { expect, test } from "vitest";
import { planRound } from "../../scripts/git-model/plan";
import { playRound } from "../../scripts/git-model/round";

test.each([16, 21])(
  "round %i of the model test loses no work, and lands all that has completed",
  async (seed) => {
    const { violations, happenings, folder } = await playRound(planRound(seed));

    expect(violations, folder).toEqual([]);
    expect(happenings).toContain("task landed");
  },
  180_000,
);
