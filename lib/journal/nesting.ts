// The record of a session in which a nested command works. It is written to every enclosing session.
import { type EventIn, event, SKIPPABLE, text, texts } from "./shapes";

export const NESTING_EVENTS = {
  /** `within` holds the trees around the nested command, outermost first. */
  child: event("child", { ...SKIPPABLE, folder: text, within: texts }),
};

export interface SessionChildren {
  /** By folder, each with its `within`. */
  children?: Map<string, string[]>;
}

export function applyToChildren(state: SessionChildren, { folder, within }: EventIn<typeof NESTING_EVENTS>): void {
  state.children ??= new Map();
  state.children.set(folder, within);
}
