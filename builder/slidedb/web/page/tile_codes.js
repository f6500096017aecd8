// A module's cells of tiles are numbers, and a board's marks are text. This is apart from rules.js,
// so that a classic module need not carry the rules.

export const TILE_MARKS = { 62: "#", 63: "?" };

export function markOf(cell) {
  return TILE_MARKS[cell] ?? String(cell);
}

/** What is no tile stays as it is, for a message to quote. */
export function tileOf(mark) {
  const tile = Object.keys(TILE_MARKS).find((each) => TILE_MARKS[each] === mark) ?? mark;
  return /^\d+$/.test(tile) ? Number(tile) : mark;
}
