const LABELLED_MARKERS = [/^<{7,} /gm, /^\|{7,} /gm, /^>{7,} /gm];
const SEPARATOR = /^={7}\r?$/gm;

/**
 * Whether a file holds conflict markers beyond the lines of that shape which its sides had before the merge. A manual
 * about git may quote markers, and each side may have added a heading that is underlined like the separator.
 */
export function hasNewMarkers(text: string, sides: string[]): boolean {
  const countsIn = (pattern: RegExp): number[] => sides.map((side) => count(side, pattern));
  return (
    LABELLED_MARKERS.some((marker) => count(text, marker) > Math.max(0, ...countsIn(marker))) ||
    count(text, SEPARATOR) > countsIn(SEPARATOR).reduce((sum, one) => sum + one, 0)
  );
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
