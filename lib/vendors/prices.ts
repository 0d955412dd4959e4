// Prices come from the config, and else from the data that @pydantic/genai-prices was published with. Nothing is fetched.
import type { ModelPrice, TieredPrices } from "@pydantic/genai-prices";
import type { ConfiguredPrice } from "../config/prices";
import { sumOfCounts, TOKEN_CLASSES, type TokenCounts } from "./charges";
import { bareModel } from "./models";

/** Dollars for a million tokens. A tier applies to a whole request, once its input is longer than the tier's start. */
export type Price = Record<keyof TokenCounts, number | TieredPrices>;

type Library = typeof import("@pydantic/genai-prices");

const DATE_SUFFIX = /[-@]\d{4}-?\d\d-?\d\d$/;
const FAMILIES = /opus|sonnet|haiku|fable/;
const DEFAULT_FAMILY = "opus";

export class PriceList {
  readonly #configured: Map<string, ConfiguredPrice>;
  readonly #standInProvider?: string;
  readonly #listed = new Map<string, Price | undefined>();
  #library?: Library;

  constructor(configured: Record<string, ConfiguredPrice>, standInProvider?: string) {
    const entries = Object.entries(configured).map(([model, price]) => [model.toLowerCase(), price] as const);
    this.#configured = new Map([...entries.map(([model, price]) => [bareModel(model), price] as const), ...entries]);
    this.#standInProvider = standInProvider;
  }

  /** Until this has been done, `find` knows only the config's prices. The library takes a while to load. */
  async loadLibrary(): Promise<void> {
    this.#library ??= await import("@pydantic/genai-prices");
  }

  findConfigured(model = ""): Price | undefined {
    const [name, bare] = [model.toLowerCase(), bareModel(model).toLowerCase()];
    const price = [name, bare, bare.replace(DATE_SUFFIX, "")].map((key) => this.#configured.get(key)).find(Boolean);
    if (!price) return undefined;
    const { input, output, cache_read: cacheRead = input, cache_write: cacheWrite = input } = price;
    return { input, output, cacheRead, cacheWrite, longCacheWrite: cacheWrite };
  }

  find(model = ""): Price | undefined {
    const library = this.#library;
    if (library && !this.#listed.has(model)) {
      this.#listed.set(model, listedPrice(library, model) ?? standInPrice(library, model, this.#standInProvider));
    }
    return this.findConfigured(model) ?? this.#listed.get(model);
  }
}

/** A sum over several requests says nothing of the length of each, so it is priced at the lowest tier. */
export function costOf(counts: TokenCounts, price: Price, span: "request" | "sum"): number {
  const inputLength = span === "request" ? sumOfCounts(counts) - counts.output : 0;
  const rateOf = (rate: number | TieredPrices): number =>
    typeof rate === "number" ? rate : (rate.tiers.findLast(({ start }) => inputLength > start)?.price ?? rate.base);
  return TOKEN_CLASSES.reduce((sum, tokenClass) => sum + counts[tokenClass] * rateOf(price[tokenClass]), 0) / 1e6;
}

function listedPrice(library: Library, model: string): Price | undefined {
  const [, providerId, name] = /^([^/]+)\/(.+)/.exec(model) ?? [];
  const atProvider = name === undefined ? undefined : library.calcPrice({}, name, { providerId });
  return toPrice((atProvider ?? library.calcPrice({}, bareModel(model)))?.model_price);
}

/** A model that is newer than the library is taken to cost what the latest one of its family does. */
function standInPrice(library: Library, model: string, providerId: string | undefined): Price | undefined {
  if (providerId === undefined) return undefined;
  const family = `-${FAMILIES.exec(model)?.[0] ?? DEFAULT_FAMILY}-`;
  const ids = (library.findProvider({ providerId })?.models ?? [])
    .map(({ id }) => id)
    .filter((id) => id.includes(family));
  const inBareForm = /claude-[a-z]+-\d+(?:-\d\b)?/.exec(model)?.[0];
  const latest = ids.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).at(-1);
  return listedPrice(library, `${providerId}/${ids.find((id) => id === inBareForm) ?? latest}`);
}

function toPrice(listed: ModelPrice | undefined): Price | undefined {
  const {
    input_mtok: input,
    output_mtok: output,
    cache_read_mtok,
    cache_write_mtok,
    cache_write_1h_mtok,
  } = listed ?? {};
  if (input === undefined || output === undefined) return undefined;
  const cacheWrite = cache_write_mtok ?? input;
  const longCacheWrite = cache_write_1h_mtok ?? cacheWrite;
  return { input, output, cacheRead: cache_read_mtok ?? input, cacheWrite, longCacheWrite };
}
