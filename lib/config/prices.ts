import * as v from "valibot";
import { amount, key } from "./values";

const price = v.strictObject({
  input: v.pipe(amount, v.description("Dollars for a million tokens of uncached input.")),
  output: v.pipe(amount, v.description("Dollars for a million tokens of output, thinking included.")),
  cache_read: key(amount, "Dollars for a million tokens read from the cache. Default: as input."),
  cache_write: key(amount, "Dollars for a million tokens written to the cache. Default: as input."),
});

export const pricesSchema = v.record(v.string(), price);

export type ConfiguredPrice = v.InferOutput<typeof price>;

export const usagePercent = v.pipe(v.number(), v.gtValue(0), v.maxValue(100));
