import { Terminal } from "@xterm/headless";
import { expect, test } from "vitest";
import { FIXTURES, Sandbox } from "../support/sandbox";
import { expire } from "../support/sessions";

/** An interactive shell on a terminal, at which `line` has been typed. */
function typed(line) {
  const box = new Sandbox();
  const terminal = box.spawn(["python3", `${FIXTURES}/terminal.py`, "bash", "--norc", "-i"], { input: null });
  const type = (keys) => terminal.stdin.write(keys);
  type(`${line}\n`);
  const shows = (text) => expect.poll(() => terminal.output.stdout).toContain(text);
  return { box, terminal, type, shows };
}

test("the command can read /dev/tty", async () => {
  const { box, type, shows } = typed(
    `oma run sh -c 'stty -echo </dev/tty; touch ready; read x </dev/tty; echo "got $x"'`,
  );
  await box.until("ready");
  type("secret\n");
  await shows("got secret");
});

test("the command sees a resize", async () => {
  const { box, terminal, shows } = typed(
    `oma run bash -c 'trap "stty size" WINCH; touch ready; while :; do sleep 0.05; done'`,
  );
  await box.until("ready");
  terminal.kill("SIGUSR2");
  await shows("33 111");
});

test("Ctrl-C cancels the session and starts no check, even if the command exits with 0", async () => {
  const script = "trap exit\\ 0 INT; setsid sleep 600 & touch ready; wait";
  const { box, type, shows } = typed(
    `PS1='code $? '; oma run --session-id s --verify 'touch checked' bash -c '${script}'`,
  );
  await box.until("ready");
  type("\x03");
  await shows("code 130");
  expect(box.has("checked")).toBe(false);
  expect((await box.status("s")).stopReason).toBe("cancelled");
});

test.each([
  ["a program in raw mode", `sh -c 'trap "" TERM; stty raw -echo; touch ready; sleep 600'`],
  ["a shell that has taken the foreground", `bash --norc -i -c 'stty -echo; touch ready; sleep 600; :'`],
])("the terminal is usable again after %s is killed", async (_name, command) => {
  // Under sh, which has no job control to put things right itself.
  const script = `stty -g >before; oma run --session-id s --grace-seconds 0.1 ${command}; stty -g >after; touch done; read x; echo "got $x"`;
  const { box, type, shows } = typed("until [ -e script ]; do sleep 0.05; done; sh script");
  box.write("script", script);
  await box.until("ready");
  await expire(box, "s");
  await box.until("done");
  expect(box.read("after")).toBe(box.read("before"));
  type("more\n");
  await shows("got more");
});

test("the deadline holds after Ctrl-Z", async () => {
  const { box, type, shows } = typed(
    "oma run --timeout 4 --grace-seconds 0.2 sh -c 'setsid sleep 600 & touch ready; wait'",
  );
  await box.until("ready");
  type("\x1a");
  await shows("Stopped");
  await expect.poll(() => box.processes().filter(({ command }) => /^(sleep|sh )/.test(command))).toEqual([]);
  type('fg; echo "code $?"\n');
  await shows("code 124");
});

test("closing the terminal stops the tree and saves the state", async () => {
  const { box, terminal } = typed("oma run --session-id s sh -c 'setsid sleep 600 & touch ready; wait'");
  await box.until("ready");
  terminal.kill("SIGUSR1");
  await expect.poll(() => box.processes()).toEqual([]);
  expect(box.journal("s").at(-1)).toMatchObject({ type: "leave", exitCode: 129 });
});

test("under nohup it keeps running when the terminal closes", async () => {
  const { box, terminal } = typed(
    "nohup oma run --session-id s sh -c 'touch ready; until [ -e go ]; do sleep 0.05; done' &",
  );
  await box.until("ready");
  terminal.kill("SIGUSR1");
  await expect.poll(() => box.processes().filter(({ command }) => command.startsWith("bash"))).toEqual([]);
  box.write("go", "");
  await expect.poll(() => box.journal("s").at(-1)).toMatchObject({ type: "leave", exitCode: 0 });
});

test("Ctrl-C stops the script that called oma, and a SIGINT from a program does not", async () => {
  const { box, type, shows } = typed("PS1='code $? '; until [ -e script ]; do sleep 0.05; done; bash script");
  const interruptOma = "kill -INT $(cut -d\\  -f4 /proc/$PPID/stat); sleep 600";
  const script = `oma run sh -c '${interruptOma}'; echo "first $?"; oma run sh -c 'touch ready; sleep 600'; touch next`;
  box.write("script", script);
  await shows("first 130");
  await box.until("ready");
  type("\x03");
  await shows("code 130");
  expect(box.has("next")).toBe(false);
});

test("under `oma timeout`, a command that handles Ctrl-C gets it once and goes on", async () => {
  const script = 'trap "echo int >>got" INT; touch ready; until [ -e go ]; do sleep 0.05; done; exit 7';
  const { box, type, shows } = typed(`oma timeout 1h sh -c '${script}'; echo "code $?"`);
  await box.until("ready");
  type("\x03");
  await box.until("got");
  box.write("go", "");
  await shows("code 7");
  expect(box.read("got")).toBe("int\n");
});

test.each([
  ["a full-screen program", "\\033[?1049h\\033[?25l\\033[?1002h\\033[?2004h\\033[2;5rgone"],
  ["a plain one", ""],
])("the screen is as it was after %s is stopped", async (_name, codes) => {
  const box = new Sandbox();
  box.write("program", `printf '${codes}'; touch ready; sleep 600`);
  const script = "echo one; echo two; oma run --session-id s sh program 2>/dev/null; echo three";
  const terminal = box.spawn(["python3", `${FIXTURES}/terminal.py`, "sh", "-c", script], { input: null });
  await box.until("ready");
  await expire(box, "s");
  const { stdout } = await terminal.done;

  const screen = new Terminal({ allowProposedApi: true });
  await new Promise((done) => screen.write(stdout, done));
  const lines = [0, 1, 2].map((row) => screen.buffer.active.getLine(row).translateToString(true));
  expect(lines).toEqual(["one", "two", "three"]);
  expect(screen.modes).toMatchObject({ mouseTrackingMode: "none", bracketedPasteMode: false });
  expect(stdout.lastIndexOf("[?25h")).toBeGreaterThan(stdout.lastIndexOf("[?25l"));
});
