// What every module knows of its puzzle, and how it reads a board and its table.

import { tileOf } from "../page/tile_codes.js";

/** The export writes this. */
export const TABLE = {};

export const { rows, cols, goal, goalName, layers, rules, metric, optimal, board } = TABLE;
export const count = rows * cols;

const FIRST_DIGIT = 40;
const POWERS = [1, 3, 9, 27];

/** A state's distance modulo 3. Each character holds four, as digits in base 3. */
export function remainderAt(remainders, place) {
  const digits = remainders.charCodeAt(place >> 2) - FIRST_DIGIT;
  return Math.floor(digits / POWERS[place & 3]) % 3;
}

/** A new flat array, from any list of cells or of rows, or from a printed board. */
export function cellsOf(given) {
  if (!given?.[Symbol.iterator] && !Number.isInteger(given?.length)) {
    throw new RangeError(`a board is an array of ${count} cells, not ${shown(given)}`);
  }
  const lines = typeof given === "string" ? printedRows(given) : Array.from(given);
  const cells = lines.flat();
  if (cells.length !== count) {
    throw new RangeError(
      `a ${rows}x${cols} board has ${count} cells, and this has ${cells.length}`,
    );
  }
  const hasRows = lines.length > 1 && lines.some(Array.isArray);
  if (hasRows && lines.some((line) => line?.length !== cols)) {
    throw new RangeError(`a ${rows}x${cols} board has ${rows} rows of ${cols} cells`);
  }
  return cells;
}

function printedRows(text) {
  const lines = text.trim().split(/\s*[/\n]\s*/);
  if (rules !== "tiles") return lines.map((line) => [...line.replace(/\s/g, "")]);
  return lines.map((line) => line.split(/[\s,]+/).map(tileOf));
}

export function requireWhole(number, most, what) {
  if (!Number.isInteger(number) || number < 0 || number > most) {
    throw new RangeError(`${what} must be a whole number from 0 to ${most}`);
  }
}

export function illegal(move, names) {
  return new RangeError(`${shown(move)} is not one of the board's moves: ${names.join(" ")}`);
}

/** A value, as a message quotes it. */
export function shown(value) {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 30));
  return Object(value) === value ? "an object" : String(value);
}

export function pick(choices) {
  return Math.floor(Math.random() * choices);
}

export function shuffled(items) {
  const waiting = items.slice();
  return items.map(() => waiting.splice(pick(waiting.length), 1)[0]);
}
