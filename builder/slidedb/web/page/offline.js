// The answers of source.js, from the module inside an exported page.

import { isClassic } from "./game.js";
import * as hints from "./hints.js";
import { Board, WALL } from "./rules.js";
import { markOf, tileOf } from "./tile_codes.js";

const { rules, metric, rows, cols } = hints;
const EMPTY_TILE = /^(0+(\.0*)?|_+|-+|[.*x]|-1|none|null)$/i;
const DRAWN_LINE = /^(?=.*(--|[─━═]))[-+|: \u2500-\u257f]+$/gm;
// One that may give another size is left in, and so refused.
const TILES_LABEL = /^(?![^:=]*\d *[x×] *\d)\p{L}[\p{L}\d _]*[:=]/u;
const goal = boardOfCells(hints.goal);

export const fixed = {
  rules,
  metric,
  goal: hints.goalName,
  board: hints.board && String(boardOfCells(hints.board)),
  isOptimal: hints.optimal,
};

export async function explore(asked) {
  requireThisPuzzle(asked);
  const board = read(asked.board);
  const cells = cellsOf(board);
  const reachable = hints.solvable(cells);
  const path = reachable ? hints.solve(cells) : null;
  const moves = board.moves(metric).map((move) => ({
    move: move.name,
    board: String(move.board),
    distance: hints.optimal ? hints.distance(cellsOf(move.board)) : null,
  }));
  moves.sort((one, other) => (other.move === path?.[0]) - (one.move === path?.[0]));
  return {
    ...fixed,
    board: String(board),
    goal_board: String(goal),
    reachable,
    distance: reachable && (hints.optimal || !path.length) ? path.length : null,
    upper_bound: path?.length,
    moves,
    ...(reachable ? {} : whyLost(board)),
  };
}

export async function solve({ board }) {
  return { moves: hints.solve(cellsOf(Board.parse(board, rules))), isOptimal: hints.optimal };
}

export async function deal(_game, { distance }) {
  return String(boardOfCells(hints.deal(distance)));
}

export async function space() {
  return { layers: hints.layers, unreachable: null };
}

function cellsOf({ marks }) {
  return rules === "tiles" ? marks.map(tileOf) : marks;
}

function boardOfCells(cells) {
  return new Board(rules, cols, Array.from(cells, markOf));
}

function requireThisPuzzle(asked) {
  for (const [name, own] of Object.entries({ rules, metric, size: `${rows}x${cols}` })) {
    if (asked[name] && asked[name].toLowerCase() !== own) {
      throw new Error(`This page has only ${own} for its ${name}, and not ${asked[name]}.`);
    }
  }
  if (asked.goal && !isOwnGoal(asked.goal)) {
    throw new Error(`This page plays only to the goal that it shows, and not to ${asked.goal}.`);
  }
}

function isOwnGoal(text) {
  if (text === fixed.goal || text.toLowerCase() === fixed.goal) return true;
  try {
    return String(read(text)) === String(goal);
  } catch {
    return false;
  }
}

// The service reads more forms. Whatever is not plainly one board is refused here.
function read(text) {
  const lines = bodyOf(text)
    .split(/[/\n]|[\])}][\s,]*[[({]/)
    .filter((line) => wordsOf(line).length);
  let written = lines.length === 1 ? rowsOfLine(lines[0]) : lines.map(wordsOf);
  if (written.flat().length < rows * cols) {
    const runs = written.length === 1 ? written[0].map((word) => [word]) : written;
    written = runs.map((words) => (words.length === 1 ? [...words[0]] : words));
  }
  const isFlat = written.length === 1 || written.every((words) => words.length === 1);
  const isShaped = isFlat || written.every((words) => words.length === cols);
  if (!isShaped || written.flat().length !== rows * cols) {
    throw new Error(`This page plays ${rows} rows of ${cols} cells. Paste just that, row by row.`);
  }
  const words = written.flat();
  return new Board(rules, cols, rules === "tiles" ? tileMarks(words) : words.map(pieceMark));
}

/** Without its label, and whatever is drawn or remarked around it. */
function bodyOf(text) {
  const remarks = rules === "tiles" && !goal.marks.includes(WALL) ? /#.*/g : /# \p{L}{3}.*/gu;
  return text
    .replace(remarks, "")
    .replace(DRAWN_LINE, "")
    .replace(new RegExp(`\\(?\\b${rows}x${cols}\\b\\)?:?|\\b(np\\.)?array\\b`, "g"), "")
    .trim()
    .replace(rules === "tiles" ? TILES_LABEL : /^\p{L}[\p{L}\d _]*:|^\w+ = (?=[["'])/u, "");
}

/** One line marks its rows if some separator parts it into equal groups. */
function rowsOfLine(line) {
  const partings = [...";|\t, "].map((separator) =>
    line
      .split(separator)
      .map(wordsOf)
      .filter((words) => words.length),
  );
  const isEven = ([first, ...rest]) =>
    first.length > 1 && rest.length > 0 && rest.every((words) => words.length === first.length);
  return partings.find(isEven) ?? [wordsOf(line)];
}

function wordsOf(line) {
  return line.split(/[\s,;|[\](){}"'`\u2500-\u257f]+|(?<=[\d_])-(?=[\d_])/).filter(Boolean);
}

/** With no sign for the blank, it is the one letter, or else a classic board's highest number. */
function tileMarks(words) {
  const letters = words.filter((word) => /^[a-z]$/i.test(word));
  const hasBlank = words.some((word) => EMPTY_TILE.test(word));
  const blank = !hasBlank && letters.length === 1 ? letters[0] : null;
  const marks = words.map((word) => (word === blank ? "0" : tileMark(word)));
  if (marks.includes("0") || !isClassic({ ...fixed, board: String(goal) })) return marks;
  return marks.map((mark) => (mark === String(marks.length) ? "0" : mark));
}

function tileMark(word) {
  if (EMPTY_TILE.test(word)) return "0";
  if (/^\d+(\.0*)?$/.test(word)) return String(Number(word));
  const asDigit = word.length === 1 && Number.parseInt(word, 36); // a is 10
  if (asDigit && asDigit < rows * cols) return String(asDigit);
  if (word === "=") return WALL;
  if (word === WALL || word === "?") return word;
  throw new Error(`"${word}" is neither a tile nor the blank. Write the blank as 0.`);
}

function pieceMark(word) {
  return word.replace(/^[0o_]$/, ".").replace(/^[=x]$/, WALL);
}

function whyLost(board) {
  if (!isClassic({ ...fixed, board: String(board) })) {
    return { reason: "No moves lead from this board to the goal." };
  }
  const isWide = cols % 2 === 0;
  const [own, wanted] = [board, goal].map(({ marks }) => {
    const tiles = marks.map(Number).filter(Boolean);
    const pairs = tiles.flatMap((tile, at) => tiles.slice(at).filter((later) => later < tile));
    return pairs.length + (isWide ? Math.floor(marks.indexOf("0") / cols) + 1 : 0);
  });
  const counted = isWide ? "inversions, and add the blank's row" : "inversions";
  const [[one], [other]] = board.pieces().slice(-2);
  return {
    reason: `Count the ${counted}: ${own} here, and ${wanted} in the goal. No move changes whether that is odd or even.`,
    fix: String(board.swapped(one, other)),
  };
}
