import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";

const CLOSE_TERMINAL_AFTER_FIRST_OUTPUT = `
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
os.read(terminal, 1)
os.close(terminal)
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`;

test("oma exits with 129, and does not abort, when its terminal is gone", async () => {
  const command = ["oma", "run", "sh", "-c", "echo ready; sleep 600"];

  const { stdout } = await new Sandbox().spawn(["python3", "-c", CLOSE_TERMINAL_AFTER_FIRST_OUTPUT, ...command]).done;

  expect(stdout).toBe("129\n");
});
