// Text measured in a terminal's cells.
import stringWidth from "string-width";

const graphemes = new Intl.Segmenter();

export function clip(text: string, width: number, ellipsis: string): string {
  if (stringWidth(text) <= width) return text;
  const ending = width > ellipsis.length ? ellipsis : "";
  let kept = "";
  let room = width - ending.length;
  for (const { segment } of graphemes.segment(text)) {
    room -= stringWidth(segment);
    if (room < 0) break;
    kept += segment;
  }
  return kept + ending;
}

export function pad(text: string, width: number, side: "left" | "right" = "right"): string {
  const spaces = " ".repeat(Math.max(0, width - stringWidth(text)));
  return side === "left" ? spaces + text : text + spaces;
}

export function widest(texts: string[]): number {
  return texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);
}
