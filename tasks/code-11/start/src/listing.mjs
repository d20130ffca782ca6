function compareText(a, b) {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

/**
 * A sorted copy of a folder's entries, with folders first.
 *
 * @param {{ name: string, folder?: boolean }[]} entries
 */
export function sortEntries(entries, { descending = false } = {}) {
  const direction = descending ? -1 : 1;
  const group = (entry) => (entry.folder ? 0 : 1);
  return [...entries].sort((a, b) => group(a) - group(b) || direction * compareText(a.name, b.name));
}
