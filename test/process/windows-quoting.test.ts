import fc from "fast-check";
import { expect, test } from "vitest";
import {
  quoteArgument,
  quoteBatchCall,
  quoteForPasting,
  quoteProgram,
  quoteShellString,
} from "../../lib/process/windows/quoting";

const SEEDED = { seed: 4, numRuns: 2000 };
const word = fc.string({ unit: fc.constantFrom(...'\\\\\\""  \t\n%!^&|<>()\'*;,=aé試😀'), maxLength: 12 });

/** The rules of Microsoft's "Parsing C++ command-line arguments", for the words after the program. */
function split(line) {
  const words = [];
  let current: string | undefined;
  let quoted = false;
  for (const [token, slashes, quote] of line.matchAll(/(\\*)(")|\\+|./gs)) {
    if (quote) {
      current = (current ?? "") + "\\".repeat(slashes.length / 2) + (slashes.length % 2 ? '"' : "");
      if (slashes.length % 2 === 0) quoted = !quoted;
    } else if (!quoted && /^[ \t]$/.test(token)) {
      if (current !== undefined) words.push(current);
      current = undefined;
    } else current = (current ?? "") + token;
  }
  return current === undefined ? words : [...words, current];
}

test.each([
  ['"abc" d e', ["abc", "d", "e"]],
  ['a\\\\b d"e f"g h', ["a\\\\b", "de fg", "h"]],
  ['a\\\\\\"b c d', ['a\\"b', "c", "d"]],
  ['a\\\\\\\\"b c" d e', ["a\\\\b c", "d", "e"]],
])("the parser in this file reads Microsoft's example %s", (line, words) => {
  expect(split(line)).toEqual(words);
});

test.each([quoteArgument, quoteForPasting])("any words come back from %o as they were", (quote) => {
  fc.assert(
    fc.property(fc.array(word), (words) => {
      expect(split(words.map(quote).join(" "))).toEqual(words);
    }),
    SEEDED,
  );
});

test("plain words stay bare, and a program's backslashes are never doubled", () => {
  expect(["/c", "--out=C:\\dir\\", ""].map(quoteArgument)).toEqual(["/c", "--out=C:\\dir\\", '""']);
  expect(quoteProgram("C:\\Program Files\\x.exe")).toBe('"C:\\Program Files\\x.exe"');
});

test("a batch file's arguments are refused, or hold nothing that cmd.exe acts on", () => {
  const mostlySafe = fc.oneof(
    word,
    word.map((text) => text.replace(/["%!\n]/g, "")),
  );
  fc.assert(
    fc.property(fc.array(mostlySafe, { maxLength: 3 }), (words) => {
      const call = () => quoteBatchCall("C:\\a & b\\x.cmd", words);
      if (words.some((text) => /["%!\n]/.test(text))) return void expect(call).toThrow(/is a batch file.* argument \d/);
      const line = call().at(-1).slice(1, -1); // what /s leaves
      expect(line.replace(/"[^"]*"/g, "")).not.toMatch(/["&|<>^();,=]/);
      expect(split(line)).toEqual(["C:\\a & b\\x.cmd", ...words]);
    }),
    SEEDED,
  );
});

test("a batch file is refused in a folder whose name cmd.exe would expand", () => {
  expect(() => quoteBatchCall("C:\\%TEMP%\\x.cmd", [])).toThrow('the "%" in its path');
});

test("a shell string reaches cmd.exe as written, unless cmd.exe would cut it", () => {
  expect(quoteShellString('echo "a b" && dir\n').at(-1)).toBe('"echo "a b" && dir"');
  expect(() => quoteShellString("npm ci\nnpm test")).toThrow("only the first line");
});
