import { execFileSync, spawn } from "node:child_process";
import { Terminal } from "@xterm/headless";

/** Runs a shell script on a pseudo-terminal, by util-linux's `script`, and shows it on the emulator that VS Code uses. */
export class EmulatedTerminal {
  /** Everything that was written to it. */
  bytes = "";

  constructor(box, script, { columns = 100, rows = 24, env = {} } = {}) {
    this.box = box;
    this.emulator = new Terminal({ cols: columns, rows, allowProposedApi: true });
    const command = `tty >../tty; stty cols ${columns} rows ${rows}; ${script}`;
    this.child = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], {
      cwd: box.dir,
      env: { ...box.env, SHELL: "/bin/bash", TERM: "xterm-256color", LANG: "C.UTF-8", ...env },
    });
    this.child.stdout.setEncoding("utf8").on("data", (text) => {
      this.bytes += text;
      this.emulator.write(text);
    });
    this.exited = new Promise((done) => this.child.on("close", (code) => this.emulator.write("", () => done(code))));
  }

  /** The scrollback and the screen. */
  text = () => {
    const buffer = this.emulator.buffer.active;
    const lines = Array.from({ length: buffer.length }, (_, index) => buffer.getLine(index).translateToString(true));
    return lines.join("\n").trimEnd();
  };

  type(keys) {
    this.child.stdin.write(keys);
  }

  resize(columns, rows) {
    this.emulator.resize(columns, rows);
    execFileSync("stty", ["-F", this.box.read("../tty").trim(), "cols", `${columns}`, "rows", `${rows}`]);
  }
}
