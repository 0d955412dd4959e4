// A Windows program gets one string and splits it itself, so the quoting depends on who reads it.
import { EXIT, OmaError } from "../../errors";

/**
 * What cmd.exe acts on even inside quotes, with no escape that holds for every batch file: it expands `%x%`, and `!x!`
 * if the file asks for that; a quote ends the quoting, and a line break the command.
 */
const UNQUOTABLE_FOR_CMD = /["%!\r\n]/;
const CMD_OPTIONS = ["/d", "/e:on", "/v:off", "/s", "/c"];

/** The first word knows no escapes. Nor does it need any: a file name cannot hold a quote. */
export function quoteProgram(path: string): string {
  return /^[^ \t]+$/.test(path) ? path : `"${path}"`;
}

/** For the C runtime and CommandLineToArgvW, to which backslashes are special only before a quote. */
export function quoteArgument(word: string): string {
  // Git Bash's programs would also act on single quotes, braces and wildcards that stand outside quotes.
  return /^[^\s"'*?[{~]+$/.test(word) ? word : inQuotes(word);
}

/** As far as one form can serve both cmd.exe and PowerShell. */
export function quoteForPasting(word: string): string {
  return /^[\w+:./\\-]+$/.test(word) ? word : inQuotes(word);
}

/** The arguments with which cmd.exe runs a shell string. */
export function quoteShellString(script: string): string[] {
  const line = script.trim();
  if (/[\r\n]/.test(line)) {
    throw new OmaError('cmd.exe would run only the first line of this command; join its lines with "&&"');
  }
  return [...CMD_OPTIONS, `"${line}"`];
}

/** The arguments with which cmd.exe runs a batch file. Refuses what would not reach it as plain text. */
export function quoteBatchCall(path: string, args: readonly string[]): string[] {
  const refuse = (what: string): never => {
    const advice = "Run the program that it starts, or pass the text in a file or on stdin";
    throw new OmaError(`${path} is a batch file, and cmd.exe would reinterpret ${what}. ${advice}`, EXIT.cannotExecute);
  };
  if (path.includes("%")) refuse('the "%" in its path');
  const words = args.map((word, index) => {
    const [character] = UNQUOTABLE_FOR_CMD.exec(word) ?? [];
    if (character) refuse(`the ${JSON.stringify(character)} in argument ${index + 1}`);
    // Bare where possible, because batch files compare "%1" with bare words.
    return /^[\w+:./\\@-]+$/.test(word) ? word : inQuotes(word);
  });
  return [...CMD_OPTIONS, `"${[`"${path}"`, ...words].join(" ")}"`];
}

function inQuotes(word: string): string {
  const doubled = word.replace(/(?<!\\)\\+(?="|$)/g, "$&$&");
  return `"${doubled.replaceAll('"', '\\"')}"`;
}
