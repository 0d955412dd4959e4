import { beforeAll, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";
import { BUILD_LIMIT_MS, buildProgram } from "./programs";

let env: Record<string, string>;
beforeAll(async () => {
  env = { LD_PRELOAD: await buildProgram("no-boottime.so") };
}, BUILD_LIMIT_MS);

test("where CLOCK_BOOTTIME is refused, the keeper's own timer still ends a grace", async () => {
  const box = new Sandbox();
  const stubborn = "trap '' TERM; touch started; exec sleep 600";
  const oma = box.start(["run", "--grace-seconds", "0.2", "--", "sh", "-c", stubborn], { env });
  await box.until("started");

  oma.kill("SIGKILL");
  await expect.poll(() => box.processes()).toEqual([]);
});
