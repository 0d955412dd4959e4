export type Variables = Readonly<Record<string, string | undefined>>;

/** Windows ignores the case of names, and mostly spells PATH "Path". Of several spellings, the last counts. */
export function readVariable(
  variables: Variables,
  name: string,
  platform: NodeJS.Platform = process.platform,
): string | undefined {
  if (platform !== "win32") return variables[name];
  return Object.entries(variables).findLast(([other]) => other.toUpperCase() === name.toUpperCase())?.[1];
}

/** A snapshot of variables, encoded once: reading `process.env` costs more than starting a process. */
export class Environment {
  readonly variables: Variables;
  readonly #keyOf: (name: string) => string;
  #replacedNames = "";
  #keptBlock?: string;

  constructor(variables: Variables, platform: NodeJS.Platform = process.platform) {
    this.variables = { ...variables };
    this.#keyOf = platform === "win32" ? (name) => name.toUpperCase() : (name) => name;
  }

  /** NUL-terminated `NAME=value` entries. An undefined override removes its variable. */
  block(overrides: Variables): string {
    const replacements = new Map(Object.entries(overrides).map((entry) => [this.#keyOf(entry[0]), entry]));
    const names = [...replacements.keys()].join("=");
    if (this.#keptBlock === undefined || names !== this.#replacedNames) {
      this.#replacedNames = names;
      this.#keptBlock = encode(Object.entries(this.variables).filter(([name]) => !replacements.has(this.#keyOf(name))));
    }
    return this.#keptBlock + encode([...replacements.values()]);
  }
}

function encode(entries: [string, string | undefined][]): string {
  return entries.map(([name, value]) => (value === undefined ? "" : `${name}=${value}\0`)).join("");
}
