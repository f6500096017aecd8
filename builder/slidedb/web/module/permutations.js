// The classic puzzle's boards. A move is "U", "D", "L" or "R": the way that the blank travels.

import { cellsOf, cols, count, goal, illegal, rows, shown } from "./puzzle.js";

export const island = parity(goal);

/** Whether the goal can be reached. */
export function solvable(cells) {
  return parity(checked(cells)) === island;
}

/** The cells after a move, as a new array. */
export function play(cells, move) {
  const after = new Map(neighbours(checked(cells)));
  if (!after.has(move)) throw illegal(move, [...after.keys()]);
  return after.get(move);
}

export function checked(given) {
  const cells = cellsOf(given);
  const missing = goal.find((tile) => !cells.includes(tile));
  if (missing === undefined) return cells;
  const at = cells.findIndex((tile, at) => !goal.includes(tile) || cells.indexOf(tile) < at);
  const extra = `${goal.includes(cells[at]) ? "a second " : ""}${shown(cells[at])}`;
  const rule = `a ${rows}x${cols} board holds each of 0 to ${count - 1} once`;
  throw new RangeError(`${rule}: this has ${extra}, and no ${missing}`);
}

/** Each legal move, with the cells that it leads to. */
export function neighbours(cells) {
  const blank = cells.indexOf(0);
  const ways = [
    ["U", blank >= cols, -cols],
    ["D", blank < count - cols, cols],
    ["L", blank % cols > 0, -1],
    ["R", blank % cols < cols - 1, 1],
  ];
  return ways
    .filter(([, isLegal]) => isLegal)
    .map(([move, , step]) => {
      const after = cells.slice();
      after[blank] = cells[blank + step];
      after[blank + step] = 0;
      return [move, after];
    });
}

// No move changes it, and any swap of two tiles does.
function parity(cells) {
  let sum = (cols - 1) * Math.floor(cells.indexOf(0) / cols);
  for (let at = 0; at < count; at++) {
    for (let later = at + 1; later < count; later++) {
      if (cells[later] && cells[later] < cells[at]) sum++;
    }
  }
  return sum % 2;
}
