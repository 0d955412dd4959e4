import type { Usage } from "../../journal/usage";
import { dollars } from "../plain-text";

export function describeUsage({ tokens, costUsd }: Usage, prefix = ""): string {
  const parts = [tokens > 0 && `${tokens} tokens`, costUsd > 0 && dollars(costUsd)].filter(Boolean);
  return parts.length > 0 ? prefix + parts.join(", ") : "";
}
