import { styleText } from "node:util";

export type Tone = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

const UNICODE = {
  spinner: "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏",
  pending: "·",
  completed: "✓",
  unfinished: "✗",
  left: "━",
  spent: "─",
  ellipsis: "…",
};

const ASCII: typeof UNICODE = {
  spinner: "|/-\\",
  pending: ".",
  completed: "+",
  unfinished: "x",
  left: "#",
  spent: "-",
  ellipsis: "...",
};

export interface Theme {
  glyphs: typeof UNICODE;
  paint(tone: Tone | undefined, text: string): string;
}

export function themeOf({ NO_COLOR, TERM, LC_ALL, LC_CTYPE, LANG }: NodeJS.ProcessEnv): Theme {
  // Windows reads bytes that are written to a console in that console's code page.
  const isUnicode =
    process.platform !== "win32" && TERM !== "linux" && /utf-?8/i.test(LC_ALL || LC_CTYPE || LANG || "");
  return {
    glyphs: isUnicode ? UNICODE : ASCII,
    paint: (tone, text) => (tone && text && !NO_COLOR ? styleText(tone, text, { validateStream: false }) : text),
  };
}
