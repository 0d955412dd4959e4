import { expect, test } from "vitest";
import { createProgram } from "../../lib/cli/program";
import { Sandbox } from "../support/sandbox";

const leaves = (command, path = []) =>
  command.commands.length === 0
    ? [{ command, path }]
    : command.commands.flatMap((one) => leaves(one, [...path, one.name()]));

test("every command says what it and its flags do, and its examples use only flags that it has", async () => {
  const visible = leaves(await createProgram([])).filter(({ command }) => !command._hidden);
  expect(visible.length).toBeGreaterThan(10);
  for (const { command, path } of visible) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const flags = command.options.filter(({ hidden }) => !hidden);
    expect([command.description(), ...flags.map(({ description }) => description)], path.join(" ")).not.toContain("");
    const examples = [...help.split("Examples:")[1].matchAll(new RegExp(`oma ${path.join(" ")}([^|;)\\n]*)`, "g"))];
    expect(examples.length, path.join(" ")).toBeGreaterThan(0);
    const used = examples.flatMap(([, rest]) => rest.split(" -- ")[0].match(/(?<= )--?[a-z][a-z-]*/g) ?? []);
    expect(flags.flatMap(({ long, short }) => [long, short])).toEqual(expect.arrayContaining(used));
  }
});

test.each([
  ["docter", /Did you mean doctor/],
  ["agent paralel x", /Did you mean parallel/],
  ["status", /did you mean "oma agent status"/],
  ["agent:spawn a b c", /did you mean "oma agent spawn"/],
  ["agent cleanup", /did you mean "oma cleanup"/],
  ["version", /did you mean "oma --version"/],
  ["run --timeout-secnds 5 -- true", /Did you mean --timeout-seconds/],
  ["agent parallel tasks.yaml --dryrun", /Did you mean --dry-run/],
  ["agent parallel tasks.yaml", /tasks\[0\]\.verfy: unknown key; did you mean "verify"/],
])("oma %s suggests what was meant", async (line, suggestion) => {
  const box = new Sandbox();
  box.write("tasks.yaml", { tasks: [{ run: "true", verfy: "true" }] });
  expect(await box.oma(line.split(" "))).toEqual({ code: 125, stdout: "", stderr: expect.stringMatching(suggestion) });
});
