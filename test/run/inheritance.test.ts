import { describe, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";

/** The same command, with oma in front of it and without. */
async function withAndWithout(before, command) {
  const { stdout, stderr } = await new Sandbox().sh(`${before} oma run ${command}; ${before} ${command} >&2; :`);
  expect(stdout).toBe(stderr);
  return stdout;
}

describe("a command under `oma run` inherits", () => {
  test.each(["trap '' HUP USR1 PIPE TERM;", "trap '' INT QUIT;", "nohup"])(
    "the signals that %s ignores",
    async (before) => {
      expect(await withAndWithout(before, "grep SigIgn /proc/self/status")).toMatch(/[1-9a-f]\n$/);
    },
  );

  test("soft limits", async () => {
    expect(await withAndWithout("ulimit -Sn 100 -Ss 4000;", "cat /proc/self/limits")).toMatch(/open files +100 /);
  });

  test("arguments and variables that are not UTF-8", async () => {
    const command = `sh -c 'printf %s "$1$2$V" | od -An -tx1' - $'caf\\xe9' $'\\xef\\xbf\\xbd'`;
    expect(await withAndWithout("V=$'\\xc3\\xa9\\xff'", command)).toBe(" 63 61 66 e9 ef bf bd c3 a9 ff\n");
  });

  test.each([
    ["has been deleted", "mkdir d; cd d; rmdir ../d"],
    ["has been deleted, and that no variable names", "mkdir d; cd d; rmdir ../d; unset PWD"],
    ["has a name that is not UTF-8", "mkdir $'\\xe9'; cd $'\\xe9'"],
  ])("a working folder that %s", async (_name, enter) => {
    const { stdout } = await new Sandbox().sh(`${enter}; stat -c %i .; oma run stat -c %i .`);
    expect(stdout).toMatch(/^(\d+\n)\1$/);
  });
});

test("an unnamed run needs no home", async () => {
  const script = "unset XDG_STATE_HOME; HOME=/dev/null oma run echo one; HOME= oma run echo two";
  expect(await new Sandbox().sh(script)).toEqual({ code: 0, stdout: "one\ntwo\n", stderr: "" });
});

test("USR1, USR2 and ALRM reach the command as themselves, and stop nothing", async () => {
  const box = new Sandbox();
  const signals = ["USR1", "USR2", "ALRM"];
  const traps = signals.map((name) => `trap ': >${name}' ${name}`).join("; ");
  const oma = box.start(["run", "sh", "-c", `${traps}; : >ready; until [ -e go ]; do sleep 0.02; done`]);
  await box.until("ready");
  for (const name of signals) oma.kill(`SIG${name}`);
  await box.until(...signals);
  box.write("go", "");
  expect(await oma.done).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("a program that is still open for writing starts once it is closed", async () => {
  const box = new Sandbox();
  box.write("job", "#!/bin/sh\necho ran", 0o755);
  const journal = box.journalPath("s");
  const writer = `{ : >held; until grep -qs '"start"' ${journal}; do sleep 0.01; done; sleep 0.2; } 9>>job &`;
  const result = await box.sh(`${writer} until [ -e held ]; do :; done; oma run --session-id s ./job`);
  expect(result).toEqual({ code: 0, stdout: "ran\n", stderr: "" });
});

describe("a retry gets the same input", () => {
  const RETRY = "oma run --retries 2 --backoff-seconds 0";
  const READS_MORE_EACH_TIME = `sh -c 'if [ $OMA_ATTEMPT = 3 ]; then cksum; else head -c \${OMA_ATTEMPT}0000 >/dev/null; false; fi'`;

  test.each([
    ["a pipe", `seq 30000 | ${RETRY} ${READS_MORE_EACH_TIME}`],
    ["a file, from where it stood", `seq 0 30000 >in; { read _; ${RETRY} ${READS_MORE_EACH_TIME}; } <in`],
    ["a socket", `${RETRY} ${READS_MORE_EACH_TIME}`],
  ])("from %s", async (_name, script) => {
    const input = Array.from({ length: 30_000 }, (_, index) => `${index + 1}\n`).join("");
    const { stdout } = await new Sandbox().sh(`${script}; seq 30000 | cksum`, { input });
    expect(stdout).toMatch(/^(\d+ \d+\n)\1$/);
  });

  test("and what no attempt reads stays in the pipe, even one that never ends", async () => {
    const script = `mkfifo f; exec 3<>f; seq 3 >&3; ${RETRY} sh -c 'read a; echo $a; [ $OMA_ATTEMPT = 2 ]' <&3; head -2 <&3`;
    expect((await new Sandbox().sh(script)).stdout).toBe("1\n1\n2\n3\n");
  });

  test("or there is none, if the input was too long to save", async () => {
    const result = await new Sandbox().sh(`head -c 1100000 /dev/zero | ${RETRY} --max-log-mb 1 sh -c 'wc -c; false'`);
    expect(result).toEqual({ code: 125, stdout: "1100000\n", stderr: expect.stringContaining("there is no retry") });
  });
});
