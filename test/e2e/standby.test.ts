import { expect, test, vi } from "vitest";
import { hang, Project } from "./project";

test("on_finish runs once after oma is killed, when the task's processes are gone", async () => {
  const box = new Project({ session: { on_finish: 'cat >>"$P/finished"' } });
  const oma = box.startSpawn(hang());
  await box.until("started");

  oma.kill("SIGKILL");
  await box.until("finished");
  await vi.waitFor(() => expect(box.processes()).toEqual([]), { timeout: 20_000 });

  expect(box.lines("finished").map((line) => JSON.parse(line))).toMatchObject([
    { exitCode: 125, running: false, survivors: [], tasks: [{ id: "dev", state: "crashed" }] },
  ]);
});

test("on_finish runs for a job that ended because its project was renamed", async () => {
  const box = new Project();
  box.write("app/.agents/oma-config.yaml", {
    default_cli: "sh",
    vendors: { sh: { command: ["sh"] } },
    session: { on_finish: 'cat >>"$P/finished"' },
  });

  await box.oma(["agent", "spawn", "dev", 'mv "$P/app" "$P/renamed"; sleep 600; exit'], { cwd: "app" });

  expect(box.lines("finished").map((line) => JSON.parse(line))).toMatchObject([{ exitCode: 125 }]);
});
