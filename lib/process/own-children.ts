/** The keepers and helpers that this process has started. Any other child of it is an orphan that it has adopted. */
export const ownChildren = new Set<number>();
