// Every answer of a small classic puzzle. The table has each state's distance modulo 3.

import { checked, island, neighbours, solvable } from "./permutations.js";
import { cols, count, goal, layers, pick, remainderAt, requireWhole, TABLE } from "./puzzle.js";

const orders = (TABLE.remainders.length * 4) / count;
const found = [[locate(goal)]];

/** The fewest moves to the goal, or null if there is no way. */
export function distance(cells) {
  return solve(cells)?.length ?? null;
}

/** The first move of a shortest path. Null at the goal, or if there is no way. */
export function hint(cells) {
  return solvable(cells) ? (nearer(checked(cells))?.[0] ?? null) : null;
}

/** The moves of a shortest path, or null if there is no way. */
export function solve(cells) {
  if (!solvable(cells)) return null;
  const moves = [];
  for (let step = nearer(checked(cells)); step; step = nearer(step[1])) moves.push(step[0]);
  return moves;
}

/** A uniformly random board at this distance. With none, any solvable board but the goal. */
export function deal(moves) {
  if (moves === undefined) {
    const index = pick(count * orders - 1);
    return boardAt(index + (index >= found[0][0]));
  }
  requireWhole(moves, layers.length - 1, "the distance");
  while (found.length <= moves) {
    const next = new Set();
    for (const index of found.at(-1)) {
      for (const [, after] of neighbours(boardAt(index))) {
        const other = locate(after);
        if (remainder(other) === found.length % 3) next.add(other);
      }
    }
    found.push(Uint32Array.from(next));
  }
  return boardAt(found[moves][pick(found[moves].length)]);
}

function nearer(cells) {
  const wanted = (remainder(locate(cells)) + 2) % 3;
  return neighbours(cells).find(([, after]) => remainder(locate(after)) === wanted);
}

function remainder(index) {
  return remainderAt(TABLE.remainders, index);
}

// A state's place follows from its blank and the order of its tiles. Of two orders that differ in
// their last two tiles, only one is solvable, so the rank is halved.
function locate(cells) {
  const blank = cells.indexOf(0);
  let [rank, left] = [0, count - 1];
  for (let at = 0; at < count; at++) {
    if (at === blank) continue;
    let smaller = 0;
    for (let later = at + 1; later < count; later++) {
      if (later !== blank && cells[later] < cells[at]) smaller++;
    }
    rank = rank * left-- + smaller;
  }
  return blank * orders + (rank >> 1);
}

function boardAt(index) {
  const blank = Math.floor(index / orders);
  const waiting = Array.from({ length: count - 1 }, (_, at) => at + 1);
  const cells = [];
  let [rank, weight, inversions] = [
    2 * (index % orders),
    2 * orders,
    (cols - 1) * Math.floor(blank / cols),
  ];
  while (waiting.length > 2) {
    weight /= waiting.length;
    const digit = Math.floor(rank / weight);
    cells.push(...waiting.splice(digit, 1));
    rank %= weight;
    inversions += digit;
  }
  cells.push(...(inversions % 2 === island ? waiting : waiting.reverse()));
  cells.splice(blank, 0, 0);
  return cells;
}
