// The answers of source.js, from the table inside an exported page.

import { cellsOf, legalMoves, printed, swapped } from "./boards.js";
import * as table from "./hints.js";

const size = `${table.rows}x${table.cols}`;

export const fixedPuzzle = { size, goal: table.goalName, metric: "single" };

export async function explore({ board: text }) {
  const cells = read(text);
  const [board, distance] = [printed(cells, table.cols), table.distance(cells)];
  const moves = legalMoves(board, "single")
    .map((move) => ({ ...move, distance: table.distance(cellsOf(move.board)) }))
    .sort((one, other) => one.distance - other.distance);
  const reachable = distance !== null;
  const fix = reachable ? null : swapped(board, ...cells.filter(Boolean).slice(-2));
  const reason = reachable ? null : why(cells);
  const goal = printed(table.goal, table.cols);
  return { ...fixedPuzzle, board, goal_board: goal, reachable, distance, moves, reason, fix };
}

export async function solve({ board }) {
  return table.solve(cellsOf(board)) ?? [];
}

export async function deal(_puzzle, distance) {
  return printed(table.deal(distance), table.cols);
}

export async function layers() {
  return table.layers;
}

// The usual forms: numbers with any separators or run together, after any label.
function read(text) {
  const body = text.replace(/#.*/g, "").replace(/^.*[:=]|\b(?:np\.)?array\b/gs, "");
  let words = body.match(/-1\b|none|null|\d+(?:\.0+)?|[a-z]|_+|[*.]/gi) ?? [];
  if (words.length <= table.rows) words = [...words.join("")];
  const count = table.goal.length;
  if (words.length < count) words = [...body.replace(/[^\w*.]/g, "")];
  const cells = words.map((word) => Math.max(Number(word) || 0, 0));
  const rows = body
    .trim()
    .split(/\/|\n|\]\s*,?\s*\[/)
    .filter((row) => /\d/.test(row)).length;
  if (rows > 1 && rows < count && rows !== table.rows) {
    throw new Error(`This page plays ${size}, and that board has ${rows} rows.`);
  }
  return cells.includes(0) ? cells : cells.map((tile) => (tile === count ? 0 : tile));
}

function why(cells) {
  const isWide = table.cols % 2 === 0;
  const [ours, goal] = [cells, table.goal].map((board) => {
    const tiles = board.filter(Boolean);
    const pairs = tiles.flatMap((tile, at) => tiles.slice(at).filter((later) => later < tile));
    return pairs.length + (isWide ? Math.floor(board.indexOf(0) / table.cols) + 1 : 0);
  });
  const what = `the pairs of tiles that are out of order${isWide ? ", and add the blank's row" : ""}`;
  return `Count ${what}: ${ours} here, and ${goal} in the goal. No move changes whether that is odd or even.`;
}
