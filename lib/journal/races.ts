// The record of which candidate has won a task's race.
import type * as v from "valibot";
import { event, SKIPPABLE, text } from "./shapes";

export const RACE_EVENTS = {
  won: event("won", { ...SKIPPABLE, task: text, winner: text }),
};

export interface TaskRace {
  won?: v.InferOutput<typeof RACE_EVENTS.won>;
}
