// Hints for a classic puzzle that is too large for one table. They are valid, and not optimal.
//
// Each stage takes a few more tiles home, by the fewest moves that leave the earlier ones alone.
// A hint works on the first stage that is not done, so it needs no memory.

import { Lookup } from "./lookup.js";
import { checked, neighbours, solvable } from "./permutations.js";
import { goal, pick, requireWhole, shuffled, TABLE } from "./puzzle.js";

const LONGEST_SCRAMBLE = 100000;
const stages = TABLE.stages.map((stage) => ({ ...stage, lookup: new Lookup(stage) }));

/** The first move of `solve`. Null at the goal. */
export function hint(cells) {
  return onward(checkedSolvable(cells))?.[0] ?? null;
}

/** Moves that lead to the goal. There may be a shorter way. */
export function solve(cells) {
  const moves = [];
  for (let step = onward(checkedSolvable(cells)); step; step = onward(step[1])) moves.push(step[0]);
  return moves;
}

/** The goal after so many random moves. With none, any solvable board but the goal, uniformly. */
export function deal(moves) {
  if (moves === undefined) {
    for (;;) {
      const cells = shuffled(goal);
      if (solvable(cells) && onward(cells)) return cells;
    }
  }
  requireWhole(moves, LONGEST_SCRAMBLE, "the number of moves");
  let [cells, lastBlank] = [goal.slice(), null];
  for (let made = 0; made < moves; made++) {
    const choices = neighbours(cells).filter(([, after]) => after.indexOf(0) !== lastBlank);
    [cells, lastBlank] = [choices[pick(choices.length)][1], cells.indexOf(0)];
  }
  return cells;
}

function checkedSolvable(cells) {
  if (solvable(cells)) return checked(cells);
  throw new RangeError("this board is unsolvable: it needs two tiles swapped, which no moves do");
}

function onward(cells) {
  const stage = stages.find(({ homes }) => homes.some((cell) => cells[cell] !== goal[cell]));
  const keyOf = (tiles) => tiles.map((tile) => stage.alphabet[tile]);
  return stage?.lookup.nearer(keyOf(cells), neighbours(cells), ([, after]) => keyOf(after));
}
