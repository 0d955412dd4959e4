import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { followGuide } from "./guide";

test("the guide's three jobs work as written", { timeout: 180_000 }, async () => {
  const box = new Sandbox();
  await followGuide(box);
  await expect.poll(() => box.processes()).toEqual([]);
});
