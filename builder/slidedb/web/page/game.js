// A game, as plain data that never changes, so that the browser's history can keep it.
//
// It has a puzzle's `rules`, `goal` and `metric`, the printed `board`, and for each move so far an
// entry in `earlier`. `hints` and `sawSolution` outlast an undo, to keep the score honest.

import { Board, WALL } from "./rules.js";

export function newGame({ rules, goal, metric, isUnaided = false }, board) {
  return { rules, goal, metric, board, earlier: [], hints: 0, sawSolution: false, isUnaided };
}

export function boardOf(game) {
  return Board.parse(game.board, game.rules);
}

export function sizeOf(game) {
  const { rows, cols } = boardOf(game);
  return `${rows}x${cols}`;
}

/** Distinct tiles, one blank, no wall and a full goal. */
export function isClassic(game) {
  const { marks } = boardOf(game);
  const isPlain = new Set(marks).size === marks.length && !marks.includes(WALL);
  return game.rules === "tiles" && isPlain && !game.goal.includes("?");
}

/** Every board of the game, from its start to the present one. */
export function boardsOf(game) {
  return [...game.earlier.map(({ board }) => board), game.board];
}

/** A move that carries on from the last one joins it, where the metric counts both as one. */
export function played(game, move, bySolver = false) {
  const last = game.earlier.at(-1);
  const carriesOn =
    (game.metric === "piece" && last?.to === move.from) ||
    (game.metric === "multi" && last?.route === move.route);
  const before = carriesOn ? rewound(game, game.earlier.length - 1) : game;
  const board = String(move.board);
  if (board === before.board) return before;
  const entry = { board: before.board, to: move.to, route: move.route, bySolver };
  const sawSolution = game.sawSolution || bySolver;
  return { ...before, board, earlier: [...before.earlier, entry], sawSolution };
}

/** Another moment of the `present` game, as Back gives it, keeps the help that was taken since. */
export function revisited(game, present) {
  const keyOf = (each) => String([each.rules, each.goal, each.metric, boardsOf(each)[0]]);
  if (!present || keyOf(game) !== keyOf(present)) return game;
  return {
    ...game,
    hints: Math.max(game.hints, present.hints),
    sawSolution: game.sawSolution || present.sawSolution,
    isUnaided: present.isUnaided,
  };
}

/** The game as it stood after so many moves. */
export function rewound(game, moves) {
  return { ...game, board: boardsOf(game)[moves], earlier: game.earlier.slice(0, moves) };
}
