import { describe, expect, test } from "vitest";
import { findOnPath } from "../../scripts/tools";
import { expectClaudeStoppedByCost } from "./support/claude";
import { expectCauseNamed, keepsEveryPromise, projectWith, words } from "./support/suite";

function containersOf(client) {
  return {
    runner: { container: { engine: client, image: "localhost/worker:1", cpus: 1, memory_mb: 512, network: "host" } },
    client,
    jobs: () => words("podman", "ps", "--all", "--format={{.Names}}"),
    startBystander(name) {
      words("podman", "run", "--detach", "--rm", `--name=${name}`, "localhost/bare:1");
      return () => words("podman", "rm", "--force", name);
    },
    kill: ({ name }) => words("podman", "kill", name),
  };
}

describe("Podman", () => {
  const engine = containersOf("podman");
  const withImage = (name) => ({ container: { engine: "podman", image: `localhost/${name}:1` } });
  keepsEveryPromise(engine);

  test("a container has no mount, no variable of ours and no log, and has the engine's own time limit", async () => {
    const box = projectWith(
      { ...engine.runner, pass_env: ["PASSED"] },
      { env: { PASSED: "secret", https_proxy: "secret" } },
    );
    const oma = await box.startHanging({}, "--timeout", "10m");

    const [seen] = JSON.parse(words("podman", "inspect", box.events("remote-job")[0].name).join(" "));

    expect(seen).toMatchObject({ Mounts: [], HostConfig: { LogConfig: { Type: "none" } } });
    expect(JSON.stringify(seen)).not.toContain("secret");
    expect(seen.Config.Timeout).toBeGreaterThan(500);
    expect(seen.Config.Timeout).toBeLessThan(620);
    oma.kill("SIGINT");
    expect((await oma.done).code).toBe(130);
  });

  test("a missing image is named", () => expectCauseNamed(withImage("absent"), /localhost\/absent:1/));
  test("a missing Node is named", () => expectCauseNamed(withImage("bare"), /Node is not installed/));
  test("a missing git is named", () => expectCauseNamed(withImage("no-git"), /git is not installed/));
  test("a missing agent CLI is named", () =>
    expectCauseNamed(withImage("worker"), /claude is not installed/, {
      task: { agent: "dev", task: "Work", vendor: "claude" },
    }));

  test("a real Claude Code is stopped by --max-cost", () =>
    expectClaudeStoppedByCost(engine, withImage("agent"), "127.0.0.1"));
});

describe.runIf(findOnPath("docker"))("Docker's client, on Podman's API", () => {
  keepsEveryPromise(containersOf("docker"));
});
