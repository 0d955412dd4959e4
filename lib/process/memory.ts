import { type Member, native, unlessExhausted } from "./native";

/**
 * A tree's memory in bytes. Resident sizes are cheap to read but count a shared page once per process, so a sum above
 * `limit` is measured again with such pages split.
 */
export function measureMemory(members: Member[], limit: number): number {
  const resident = members.reduce((sum, member) => sum + member.residentBytes, 0);
  return resident <= limit
    ? resident
    : members.reduce((sum, { pid }) => sum + (unlessExhausted(() => native().memoryShare(pid)) ?? 0), 0);
}
