// Text measured in a terminal's cells.
import stringWidth from "string-width";

const PRINTABLE_ASCII = /^[ -~]*$/;
const MAX_REMEMBERED = 10_000;
const graphemes = new Intl.Segmenter();
/** Measuring a character is the dearest part of a frame, and the next frame has much the same ones. */
const remembered = new Map<string, number>();

function widthOfGrapheme(grapheme: string): number {
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  const width = remembered.get(grapheme) ?? stringWidth(grapheme);
  remembered.set(grapheme, width);
  return width;
}

/** The longest start of `text` that fits. It reads no further than that. */
function take(text: string, room: number): { text: string; width: number } {
  if (PRINTABLE_ASCII.test(text)) return { text: text.slice(0, room), width: Math.min(room, text.length) };
  let width = 0;
  for (const { segment, index } of graphemes.segment(text)) {
    const next = width + widthOfGrapheme(segment);
    if (next > room) return { text: text.slice(0, index), width };
    width = next;
  }
  return { text, width };
}

export function widthOf(text: string): number {
  return take(text, Infinity).width;
}

export function clip(text: string, width: number, ellipsis: string): string {
  if (take(text, width).text === text) return text;
  const ending = width > ellipsis.length ? ellipsis : "";
  return take(text, width - ending.length).text + ending;
}

export function pad(text: string, width: number, side: "left" | "right" = "right"): string {
  const spaces = " ".repeat(Math.max(0, width - widthOf(text)));
  return side === "left" ? spaces + text : text + spaces;
}

export function widest(texts: string[]): number {
  return texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
}
