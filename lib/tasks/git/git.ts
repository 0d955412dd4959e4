// How oma talks to git. A question has three answers: yes and no are returned, and a failure is thrown.
import { EXIT, OmaError } from "../../errors";
import { exitCodeOf, type Stop } from "../../journal/stops";
import type { Variables } from "../../process/environment";
import { lastLine } from "../../session/logs";
import { GIT_OPTIONS, GIT_VARIABLES } from "./environment";

/** git says this of a folder that it cannot read, and of a name that it refuses, and still exits with 0. */
const OMISSION = /could not open directory .*|^Ignoring path .*/m;

export interface GitCall {
  /** What follows `git`. */
  words: string[];
  cwd: string;
  /** On top of the caller's environment. */
  variables: Variables;
  input?: Buffer | string;
}

export interface GitExit {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** Starts git and waits for its end. Throws a GitFailure if git could not be run, or was stopped. */
export type GitStarter = (call: GitCall) => Promise<GitExit>;

export class GitFailure extends OmaError {
  constructor(
    message: string,
    /** Set if a stop refused git, or cut it short. */
    readonly stop?: Stop,
  ) {
    super(message, stop ? exitCodeOf(stop) : EXIT.error);
  }
}

/** git in one folder. `plainGit` and `supervisedGit` make one. */
export class Git {
  constructor(
    readonly start: GitStarter,
    readonly cwd: string,
    readonly variables: Variables = {},
  ) {}

  at(cwd: string): Git {
    return new Git(this.start, cwd, this.variables);
  }

  with(variables: Variables): Git {
    return new Git(this.start, this.cwd, { ...this.variables, ...variables });
  }

  /** The output, without its last line end. Any exit code but 0 is a failure. */
  async run(words: string[], input?: GitCall["input"]): Promise<string> {
    return textOf(await this.bytes(words, input));
  }

  /** For a command whose exit code 1 means "there is none", such as `rev-parse --verify --quiet` or `config`. */
  async find(words: string[]): Promise<string | undefined> {
    const exit = await this.exit(words);
    if (exit.exitCode > 1 || exit.exitCode < 0) throw gitFailureOf(words, exit);
    return exit.exitCode === 0 ? textOf(exit.stdout) : undefined;
  }

  /** For a command whose exit code 1 means "no", such as `merge-base --is-ancestor`. */
  async holds(words: string[]): Promise<boolean> {
    return (await this.find(words)) !== undefined;
  }

  /** For a command with `-z`. */
  async list(words: string[], input?: GitCall["input"]): Promise<string[]> {
    return (await this.bytes(words, input)).toString().split("\0").filter(Boolean);
  }

  async bytes(words: string[], input?: GitCall["input"]): Promise<Buffer> {
    const exit = await this.exit(words, input);
    if (exit.exitCode !== 0) throw gitFailureOf(words, exit);
    const omission = OMISSION.exec(exit.stderr)?.[0];
    if (omission) throw new GitFailure(`git passed over a file: ${omission}`);
    return exit.stdout;
  }

  /** For a caller that judges the exit code itself. */
  exit(words: string[], input?: GitCall["input"]): Promise<GitExit> {
    const variables = { ...GIT_VARIABLES, ...this.variables };
    return this.start({ words: [...GIT_OPTIONS, ...words], cwd: this.cwd, variables, input });
  }
}

export function gitFailureOf(words: string[], { exitCode, stderr }: GitExit): GitFailure {
  const command = words.find((word, index) => !word.startsWith("-") && words[index - 1] !== "-c");
  // git follows the cause with lines of advice.
  const cause = /^(?:fatal|error): .*/m.exec(stderr)?.[0] ?? lastLine(stderr);
  return new GitFailure(`git ${command} exited with ${exitCode}${cause && `: ${cause}`}`);
}

function textOf(output: Buffer): string {
  return output.toString().replace(/\n$/, "");
}
