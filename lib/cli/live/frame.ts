// What the live view looks like. Pure: the same scene and size give the same lines.
import { formatDuration } from "../../config/time";
import type { Usage } from "../../journal/usage";
import type { TaskState } from "../../session/view";
import { compactCount, dollars } from "../plain-text";
import { type Group, groupOf } from "./board";
import { clip, pad, widest, widthOf } from "./cells";
import type { Size } from "./screen";
import type { Theme, Tone } from "./theme";

export interface Row {
  group: Group;
  id: string;
  step: string;
  attempt: string;
  time: string;
  tokens: string;
  activity: string;
}

export interface Scene {
  sessionId: string;
  now: number;
  startedAt: number;
  /** Infinite if there is none. */
  deadline: number;
  usage: Usage;
  counts: ReadonlyMap<TaskState, number>;
  taskCount: number;
  /** The stop that is under way, in wordings from the fullest to the shortest. */
  stopping?: string[];
  rows(count: number): Row[];
}

/** No task can have this name. */
export const PROJECT_ROW = "(project)";

type Phrase = [text: string, tone?: Tone];
type Column = "step" | "attempt" | "time" | "tokens";

const GAP = "  ";
const SPINNER_STEP_MS = 250;
const BAR = { narrowest: 6, widest: 40 };
const MIN_ACTIVITY_WIDTH = 20;
const TONES: Record<Group, Tone> = { running: "cyan", pending: "dim", completed: "green", unfinished: "red" };
/** Wide enough for the usual values, so that columns stay put. */
const COLUMN_WIDTHS: Record<Column, number> = { step: 9, attempt: 5, time: 7, tokens: 9 };
const COLUMNS = Object.keys(COLUMN_WIDTHS) as Column[];

export function renderFrame(scene: Scene, { columns, rows }: Size, theme: Theme): string[] {
  const stop = scene.stopping ? [stopLine(scene.stopping, columns)] : [];
  const budget = budgetLine(scene, columns, theme);
  const tasks = scene.rows(Math.max(0, rows - stop.length - 2));
  const tally = tallyLine(scene, scene.taskCount - tasks.filter(({ id }) => id !== PROJECT_ROW).length);
  const room = Math.max(0, rows - stop.length);
  const lines = [budget, ...taskLines(tasks, scene.now, columns, theme), tally].slice(0, room);
  return [...lines, ...stop].slice(0, Math.max(0, rows)).map((line) => toLine(line, columns, theme));
}

function stopLine(wordings: string[], columns: number): Phrase[] {
  return [[wordings.find((text) => widthOf(text) <= columns) ?? wordings.at(-1) ?? "", "yellow"]];
}

function budgetLine({ sessionId, now, startedAt, deadline }: Scene, columns: number, { glyphs }: Theme): Phrase[] {
  const name: Phrase[] = [[sessionId, "bold"], [GAP]];
  if (!Number.isFinite(deadline))
    return [[`${formatDuration(now - startedAt)}, no deadline`], [GAP], [sessionId, "bold"]];

  const share = Math.min(1, Math.max(0, deadline - now) / Math.max(1, deadline - startedAt));
  const tone = share > 0.25 ? "green" : share > 0.1 ? "yellow" : "red";
  const left = `${formatDuration(deadline - now)} left`;
  const total = ` of ${formatDuration(deadline - startedAt)}`;
  // Measured with the longest time, so that the bar keeps its width.
  const room = columns - GAP.length - "00m 00s left".length;
  const hasName = room - widthOf(sessionId) - GAP.length >= 2 * BAR.narrowest;
  const rest = room - (hasName ? widthOf(sessionId) + GAP.length : 0);
  const hasTotal = rest - total.length >= 3 * BAR.narrowest;
  const width = Math.min(BAR.widest, rest - (hasTotal ? total.length : 0));
  if (width < BAR.narrowest) return [[left, tone]];

  const filled = Math.ceil(share * width);
  return [
    ...(hasName ? name : []),
    [glyphs.left.repeat(filled), tone],
    [glyphs.spent.repeat(width - filled), "dim"],
    [GAP + left],
    [hasTotal ? total : "", "dim"],
  ];
}

function taskLines(rows: Row[], now: number, columns: number, { glyphs }: Theme): Phrase[][] {
  const idWidth = Math.min(widest(rows.map(({ id }) => id)), Math.max(8, Math.floor(columns / 3)));
  const widths = chooseColumns(rows, columns - 2 - idWidth);
  const used = [...widths.values()].reduce((sum, width) => sum + GAP.length + width, 2 + idWidth);
  const hasActivity = columns - used >= MIN_ACTIVITY_WIDTH / 2;
  const spinner = glyphs.spinner.charAt(Math.floor(now / SPINNER_STEP_MS) % glyphs.spinner.length);
  return rows.map((row) => {
    const tone = TONES[row.group];
    const cells = [...widths].map(([column, width]): Phrase => {
      const text = GAP + pad(row[column], width, column === "time" || column === "tokens" ? "left" : "right");
      return [text, column === "step" ? tone : row.group === "running" ? undefined : "dim"];
    });
    return [
      [`${row.group === "running" ? spinner : glyphs[row.group]} `, tone],
      [pad(clip(row.id, idWidth, glyphs.ellipsis), idWidth)],
      ...cells,
      [hasActivity ? GAP + row.activity : "", row.group === "running" ? undefined : "dim"],
    ];
  });
}

/** A narrow window gives up the attempt and the tokens for the activity, and that for the step and the time. */
function chooseColumns(rows: Row[], room: number): Map<Column, number> {
  const widths = new Map<Column, number>();
  for (const column of COLUMNS) {
    const width = widest(rows.map((row) => row[column]));
    if (width > 0) widths.set(column, Math.max(width, COLUMN_WIDTHS[column]));
  }
  const spare = (): number => [...widths.values()].reduce((left, width) => left - GAP.length - width, room);
  if (spare() < MIN_ACTIVITY_WIDTH) widths.delete("attempt");
  if (spare() < MIN_ACTIVITY_WIDTH) widths.delete("tokens");
  if (spare() < 0) widths.delete("time");
  return widths;
}

function tallyLine({ counts, usage }: Scene, hidden: number): Phrase[] {
  const rank = (state: TaskState): number => Object.keys(TONES).indexOf(groupOf(state));
  const states = [...counts].sort(([a], [b]) => rank(a) - rank(b) || a.localeCompare(b));
  const phrases = states.map(([state, count]): Phrase => [`${count} ${state}`, TONES[groupOf(state)]]);
  if (usage.tokens > 0) phrases.push([`${compactCount(usage.tokens)} tokens`]);
  if (usage.costUsd > 0) phrases.push([`${usage.estimatedUsd ? "~" : ""}${dollars(usage.costUsd)}`]);
  const separated = phrases.flatMap((phrase, index): Phrase[] => (index === 0 ? [phrase] : [[", ", "dim"], phrase]));
  return hidden > 0 ? [...separated, [` (${hidden} not shown)`, "dim"]] : separated;
}

/** Cuts a line to the width, and only then colours it. */
function toLine(phrases: Phrase[], columns: number, { glyphs, paint }: Theme): string {
  let line = "";
  let room = columns;
  const last = phrases.findLastIndex(([text]) => text.trim() !== "");
  for (const [index, [whole, tone]] of phrases.slice(0, last + 1).entries()) {
    const text = index === last ? whole.trimEnd() : whole;
    const kept = clip(text, room, glyphs.ellipsis);
    line += paint(tone, kept);
    if (kept !== text) break;
    room -= widthOf(kept);
  }
  return line;
}
