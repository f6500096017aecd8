// Editing a layout of blocks or cars. Each edit gives a board, or throws the reason why not.

import { WALL, WAYS } from "./rules.js";

// X would become the target car, and x and o are read as a wall and a gap.
const LETTERS = [..."BCDEFGHIJKLMNOPQRSTUVWYZabcdefghijklmnpqrstuvwyz"];

/** Where marks repeat, as in the course form, each of the `pieces` gets one of its own. */
export function lettered(board, pieces) {
  return pieces
    .filter((cells) => String(board.pieceAt(cells[0])) !== String(cells))
    .reduce((named, cells) => named.filled(cells, freeLetter(named)), board);
}

/** The `board` with a new piece or wall in the first place that it fits, and its `cell`. */
export function added(board, { rows, cols, isWall }) {
  const shape = Array.from({ length: rows * cols }, (_, at) => [Math.floor(at / cols), at % cols]);
  for (const cell of board.marks.keys()) {
    const cells = shape.map((offset) => board.cellFrom(cell, offset));
    if (cells.every((each) => board.marks[each] === board.empty)) {
      return { board: board.filled(cells, isWall ? WALL : freeLetter(board)), cell };
    }
  }
  throw new Error("There is no room for that. Move or remove a piece first.");
}

export function removed(board, cell, goal) {
  if (cell === null) throw new Error("Pick a piece or a wall first.");
  const mark = board.marks[cell];
  if (mark !== WALL && goal.includes(mark)) throw new Error(`${mark} must stay: it has a goal.`);
  const rest = board.filled(board.pieceAt(cell), board.empty);
  // With only pieces 1 and 2, a board would be read as the course form, in which 2 is many.
  if (/[^12.#/]/.test(String(rest)) || !rest.marks.includes("2")) return rest;
  return rest.filled(rest.pieceAt(rest.marks.indexOf("2")), freeLetter(rest));
}

export function lifted(board, cell, shift) {
  const moved = board.shifted(cell, shift);
  if (!moved) throw new Error("It does not fit there.");
  return { board: moved, cell: board.cellFrom(cell, shift) };
}

/** To the next place that way where it fits, over whatever lies between. */
export function nudged(board, cell, way) {
  const [down, right] = WAYS[way];
  for (let steps = 1; steps < Math.max(board.rows, board.cols); steps++) {
    const shift = [down * steps, right * steps];
    if (board.shifted(cell, shift)) return lifted(board, cell, shift);
  }
  throw new Error("It fits nowhere that way.");
}

/** A goal that holds while pieces and walls change. A car's usual one follows it to any lane. */
export function lastingGoal({ rules, goal }, picture) {
  if (goal === "last" && (rules === "cars" || !picture)) return goal;
  return (goal === "last" ? picture : goal).replaceAll(WALL, ".");
}

function freeLetter(board) {
  return LETTERS.find((letter) => !board.marks.includes(letter));
}
