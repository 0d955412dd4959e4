import { type Member, native, unlessExhausted } from "./native";

/**
 * A tree's memory in bytes. Resident sizes are cheap to read but count a shared page once per process, so a sum above
 * `limit` is measured again with such pages split. On macOS a sum below it proves nothing either, because resident
 * sizes leave out the memory that the system has compressed.
 */
export function measureMemory(members: Member[], limit: number, platform: NodeJS.Platform = process.platform): number {
  const resident = members.reduce((sum, member) => sum + member.residentBytes, 0);
  return resident <= limit && platform !== "darwin"
    ? resident
    : members.reduce((sum, { pid }) => sum + (unlessExhausted(() => native().memoryShare(pid)) ?? 0), 0);
}
