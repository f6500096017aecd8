// Every answer of a puzzle of any rules.

import { Board, WALL, WAYS } from "../page/rules.js";
import { markOf, TILE_MARKS, tileOf } from "../page/tile_codes.js";
import { Lookup } from "./lookup.js";
import {
  cellsOf,
  cols,
  goal,
  illegal,
  layers,
  metric,
  pick,
  requireWhole,
  rules,
  shown,
  shuffled,
  TABLE,
} from "./puzzle.js";

const HIGHEST_TILE = 35;
const lookup = new Lookup(TABLE);
const characters = new Map(TABLE.named); // in a key, of each mark that matters
const model = boardOf(TABLE.model); // it has the puzzle's pieces, in the marks that are dealt
const marksByKind = byKind(model);
const known = new Uint16Array(lookup.size); // by rank: its distance plus one, once it is walked

/** Whether a goal can be reached. */
export function solvable(cells) {
  return isSolvable(read(cells));
}

/** The fewest moves to a goal, or null if there is no way. */
export function distance(cells) {
  const start = read(cells);
  return isSolvable(start) ? distanceOf(start) : null;
}

/** The first move of a shortest path. Null at a goal, or if there is no way. */
export function hint(cells) {
  const start = read(cells);
  return isSolvable(start) ? (nearer(start)?.name ?? null) : null;
}

/** The moves of a shortest path, or null if there is no way. */
export function solve(cells) {
  const start = read(cells);
  if (!isSolvable(start)) return null;
  const names = [];
  for (let move = nearer(start); move; move = nearer(move.board)) names.push(move.name);
  return names;
}

/** The cells after a move, as a new array. */
export function play(cells, move) {
  const start = read(cells);
  const after = start.moveNamed(move, metric)?.board ?? alongRoute(start, move);
  if (after) return written(after);
  const names = start.moves(metric).map(({ name }) => name);
  throw illegal(move, names);
}

/** A uniformly random board at this distance. With none, any solvable board but a goal. */
export function deal(moves) {
  if (moves === undefined) {
    if (layers.length === 1) throw new RangeError("every solvable board is a goal already");
    return draw(
      () => true,
      (drawn) => nearer(drawn),
    );
  }
  requireWhole(moves, layers.length - 1, "the distance");
  const gaps = TABLE.rare[moves]; // between the ranks of a layer that a draw would seldom hit
  if (gaps) {
    const rank = gaps.slice(0, pick(gaps.length) + 1).reduce((sum, gap) => sum + gap);
    return written(boardAt(rank));
  }
  return draw(
    (rank) => lookup.remainder(rank) === moves % 3,
    (drawn) => distanceOf(drawn) === moves,
  );
}

function draw(mayFit, fits) {
  for (;;) {
    const rank = pick(lookup.size);
    const drawn = mayFit(rank) && boardAt(rank);
    if (drawn && fits(drawn)) return written(drawn);
  }
}

function isSolvable(start) {
  return lookup.rankOf(keyOf(start)) !== null;
}

function nearer(start) {
  return lookup.nearer(keyOf(start), start.moves(metric), (move) => keyOf(move.board));
}

// Shortest paths soon run together, so most walks end at a state that an earlier one passed.
function distanceOf(start) {
  const passed = [];
  let further = 0;
  for (let now = start; now; now = nearer(now)?.board) {
    const rank = lookup.rankOf(keyOf(now));
    further = known[rank];
    if (further) break;
    passed.push(rank);
  }
  for (const rank of passed.reverse()) known[rank] = ++further;
  return further - 1;
}

// A move's name has the first of its shortest routes, but a player may take another.
function alongRoute(start, move) {
  if (metric !== "piece" || typeof move !== "string" || !/^.:[UDLR]+$/.test(move)) return null;
  let [now, cell] = [start, start.marks.indexOf(move[0])];
  if (cell < 0) return null;
  for (const way of move.slice(2)) {
    [now, cell] = [now?.stepped(cell, way, metric), start.cellFrom(cell, WAYS[way])];
  }
  return now;
}

// The marks that do not matter are all `?` for tiles. Blocks are lettered as they appear.
function keyOf({ marks }) {
  if (rules === "tiles") return marks.map((mark) => characters.get(mark) ?? "?");
  const others = [...new Set(marks)].filter((mark) => !characters.has(mark));
  return marks.map((mark) => characters.get(mark) ?? TABLE.letters[others.indexOf(mark)]);
}

function boardAt(rank) {
  const named = new Map(TABLE.named.map(([mark, character]) => [character, mark]));
  // The brackets keep a key's letters apart from the marks that the goal shows.
  const marks = lookup.keyAt(rank).map((character) => named.get(character) ?? `(${character})`);
  const unmarked = new Board(rules, cols, marks);
  const waiting = new Map([...marksByKind].map(([kind, own]) => [kind, shuffled(own)]));
  return unmarked
    .pieces()
    .reduce(
      (now, piece) => now.filled(piece, waiting.get(kindOf(unmarked, piece)).pop()),
      unmarked,
    );
}

/** Pieces of one kind are interchangeable. It is put in words, for the messages. */
function kindOf({ marks }, piece) {
  const mark = marks[piece[0]];
  if (rules === "tiles") return characters.has(mark) ? `tile ${mark}` : "unnamed tile";
  const spots = piece.map((cell) => [Math.floor(cell / cols), cell % cols]);
  const [top, left] = [spots[0][0], Math.min(...spots.map(([, col]) => col))];
  const lines = [];
  for (const [row, col] of spots) {
    lines[row - top] = `${(lines[row - top] ?? "").padEnd(col - left, ".")}*`;
  }
  const name = characters.has(mark) ? mark : "a piece";
  const lane = lines.length > 1 ? `column ${left + 1}` : `row ${top + 1}`;
  return `${name} shaped ${lines.join("/")}${rules === "cars" ? ` in ${lane}` : ""}`;
}

function byKind(start) {
  const found = new Map();
  for (const piece of start.pieces()) {
    const kind = kindOf(start, piece);
    found.set(kind, [...(found.get(kind) ?? []), start.marks[piece[0]]]);
  }
  return found;
}

function read(given) {
  const cells = cellsOf(given);
  const stray = cells.findIndex((cell) => !isCell(cell));
  if (stray >= 0) {
    const tiles = `a number from 0 to ${HIGHEST_TILE}, 62 for a wall or 63 for ?`;
    const rule = rules === "tiles" ? tiles : "one character";
    throw new RangeError(`${placeOf(stray)} holds ${shown(cells[stray])}: a cell is ${rule}`);
  }
  const start = boardOf(cells);
  const odd = goal.findIndex((_, at) => (start.marks[at] === WALL) !== (model.marks[at] === WALL));
  if (odd >= 0) {
    const has = model.marks[odd] === WALL ? "a wall" : "no wall";
    throw new RangeError(`this puzzle has ${has} in ${placeOf(odd)}, unlike the board`);
  }
  requireSamePieces(start);
  return start;
}

function isCell(cell) {
  if (rules !== "tiles") return typeof cell === "string" && /^\S$/u.test(cell);
  return Number.isInteger(cell) && ((cell >= 0 && cell <= HIGHEST_TILE) || cell in TILE_MARKS);
}

function requireSamePieces(start) {
  const own = byKind(start);
  const faults = [...new Set([...marksByKind.keys(), ...own.keys()])].flatMap((kind) => {
    const [has, wanted] = [own, marksByKind].map((found) => found.get(kind)?.length ?? 0);
    return has === wanted ? [] : [`${has} of ${kind} where the puzzle has ${wanted}`];
  });
  if (faults.length) {
    const listed = faults.slice(0, 3).join(", and ");
    throw new RangeError(`the board's pieces are not the puzzle's: it has ${listed}`);
  }
}

function placeOf(cell) {
  return `row ${Math.floor(cell / cols) + 1}, column ${(cell % cols) + 1}`;
}

function boardOf(cells) {
  return new Board(rules, cols, cells.map(markOf));
}

function written({ marks }) {
  return rules === "tiles" ? marks.map(tileOf) : marks.slice();
}
