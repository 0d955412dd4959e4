// The record of a session that a nested command opened below this one.
import { type EventIn, event, maybe, SKIPPABLE, text } from "./shapes";

export const NESTING_EVENTS = {
  /** `within` is the tree, in this session, in which the nested command ran. */
  child: event("child", { ...SKIPPABLE, folder: text, within: maybe(text) }),
};

export interface SessionChildren {
  /** By folder, each with its `within`. */
  children?: Map<string, string | undefined>;
}

export function applyToChildren(state: SessionChildren, { folder, within }: EventIn<typeof NESTING_EVENTS>): void {
  state.children ??= new Map();
  state.children.set(folder, within);
}
