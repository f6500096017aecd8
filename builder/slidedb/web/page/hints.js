// Every answer of one sliding-tile puzzle, written by `slidedb export`.
//
// Each function takes the cells row by row, with 0 for the blank. A move is "U", "D", "L" or "R":
// the way that the blank travels. The table has two bits a state, its distance modulo 3.

const TABLE = {};

export const { rows, cols, goal, layers, name: goalName } = TABLE;

const bits = Uint8Array.from(atob(TABLE.bits), (character) => character.charCodeAt(0));
const count = rows * cols;
const orders = (bits.length * 4) / count;
const island = locate(goal).island;
const found = [[locate(goal).index]];

/** The fewest moves to the goal, or null if there is no way. */
export function distance(cells) {
  return solve(cells)?.length ?? null;
}

/** The first move of a shortest path. Null at the goal, or if there is no way. */
export function hint(cells) {
  return nearer(checked(cells))?.[0] ?? null;
}

/** The moves of a shortest path, or null if there is no way. */
export function solve(cells) {
  const board = checked(cells);
  if (locate(board).island !== island) return null;
  const moves = [];
  for (let step = nearer(board); step; step = nearer(step[1])) moves.push(step[0]);
  return moves;
}

/** A uniformly random board at this distance. With none, any solvable board but the goal. */
export function deal(moves) {
  if (moves === undefined) {
    const index = pick(count * orders - 1);
    return boardAt(index + (index >= found[0][0]));
  }
  if (!Number.isInteger(moves) || moves < 0 || moves >= layers.length) {
    throw new RangeError(`the distance must be a whole number from 0 to ${layers.length - 1}`);
  }
  while (found.length <= moves) {
    const next = new Set();
    for (const index of found.at(-1)) {
      for (const [, after] of neighbours(boardAt(index))) {
        const other = locate(after).index;
        if (remainder(other) === found.length % 3) next.add(other);
      }
    }
    found.push(Uint32Array.from(next));
  }
  return boardAt(found[moves][pick(found[moves].length)]);
}

function pick(choices) {
  return Math.floor(Math.random() * choices);
}

function checked(cells) {
  const board = Array.from(cells).flat();
  if (board.length !== count || !goal.every((tile) => board.includes(tile))) {
    throw new RangeError(`a ${rows}x${cols} board holds each of 0 to ${count - 1} once`);
  }
  return board;
}

function nearer(board) {
  const here = locate(board);
  if (here.island !== island) return undefined;
  const wanted = (remainder(here.index) + 2) % 3;
  return neighbours(board).find(([, after]) => remainder(locate(after).index) === wanted);
}

function remainder(index) {
  return (bits[index >> 2] >> (2 * (index & 3))) & 3;
}

function neighbours(board) {
  const blank = board.indexOf(0);
  const ways = [
    ["U", blank >= cols, -cols],
    ["D", blank < count - cols, cols],
    ["L", blank % cols > 0, -1],
    ["R", blank % cols < cols - 1, 1],
  ];
  return ways
    .filter(([, isLegal]) => isLegal)
    .map(([move, , step]) => {
      const after = board.slice();
      after[blank] = board[blank + step];
      after[blank + step] = 0;
      return [move, after];
    });
}

// A state's place follows from its blank and the order of its tiles. Of two orders that differ in
// their last two tiles, only one is solvable, so the rank is halved.
function locate(board) {
  const blank = board.indexOf(0);
  let [rank, inversions, left] = [0, 0, count - 1];
  for (let at = 0; at < count; at++) {
    if (at === blank) continue;
    let smaller = 0;
    for (let later = at + 1; later < count; later++) {
      if (later !== blank && board[later] < board[at]) smaller++;
    }
    rank = rank * left-- + smaller;
    inversions += smaller;
  }
  const parity = (inversions + (cols - 1) * Math.floor(blank / cols)) % 2;
  return { index: blank * orders + (rank >> 1), island: parity };
}

function boardAt(index) {
  const blank = Math.floor(index / orders);
  const waiting = Array.from({ length: count - 1 }, (_, at) => at + 1);
  const board = [];
  let [rank, weight, parity] = [
    2 * (index % orders),
    2 * orders,
    (cols - 1) * Math.floor(blank / cols),
  ];
  while (waiting.length > 2) {
    weight /= waiting.length;
    const digit = Math.floor(rank / weight);
    board.push(...waiting.splice(digit, 1));
    rank %= weight;
    parity += digit;
  }
  board.push(...(parity % 2 === island ? waiting : waiting.reverse()));
  board.splice(blank, 0, 0);
  return board;
}
