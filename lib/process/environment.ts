export type Variables = Readonly<Record<string, string | undefined>>;

/** A snapshot of variables, encoded once: reading `process.env` costs more than starting a process. */
export class Environment {
  readonly variables: Variables;
  #replacedNames = "";
  #keptBlock?: string;

  constructor(variables: Variables) {
    this.variables = { ...variables };
  }

  /** NUL-terminated `NAME=value` entries. An undefined override removes its variable. */
  block(overrides: Variables): string {
    const names = Object.keys(overrides).join("=");
    if (this.#keptBlock === undefined || names !== this.#replacedNames) {
      this.#replacedNames = names;
      this.#keptBlock = encode(Object.entries(this.variables).filter(([name]) => !Object.hasOwn(overrides, name)));
    }
    return this.#keptBlock + encode(Object.entries(overrides));
  }
}

function encode(entries: [string, string | undefined][]): string {
  return entries.map(([name, value]) => (value === undefined ? "" : `${name}=${value}\0`)).join("");
}
