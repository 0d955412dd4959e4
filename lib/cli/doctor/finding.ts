import { errorMessage } from "../../errors";

export interface Finding {
  name: string;
  /** `missing` is for an agent CLI. Like `warning`, it is no failure. */
  status: "ok" | "missing" | "warning" | "failed";
  detail: string;
}

/** `check` says what it found, or throws why it failed. */
export async function findOut(name: string, check: () => string | Promise<string>): Promise<Finding> {
  try {
    return { name, status: "ok", detail: await check() };
  } catch (error) {
    return { name, status: "failed", detail: errorMessage(error).trimEnd() };
  }
}
