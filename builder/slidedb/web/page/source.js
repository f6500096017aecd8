// The answers, from the service. An exported page has offline.js in its place.

import { boardOf, isClassic, sizeOf } from "./game.js";

/** An exported page has only one puzzle. */
export const fixed = null;

const TABLE_CELLS = 10;

/** A board that cannot be read alone may be with its `likelyGoal`, or if flat its `likelySize`. */
export async function explore({ likelySize, likelyGoal, ...given }, signal) {
  const { board, rules, goal, metric, size = "" } = given;
  const asked = { board, rules, goal, metric, size };
  try {
    return await ask("board", asked, signal);
  } catch (error) {
    const lacksSize = likelySize && error.cause?.includes("size=");
    if (!lacksSize && !likelyGoal) throw error;
    const likely = likelyGoal ? { goal: likelyGoal } : { size: likelySize };
    return ask("board", { ...asked, ...likely }, signal).catch(() => {
      signal.throwIfAborted();
      throw error;
    });
  }
}

export async function solve({ board, rules, goal, metric }, signal) {
  const found = await ask("solve", { board, rules, goal, metric, fast: true }, signal);
  if (found.moves === null) throw new Error("No way to the goal was found from here.");
  return { moves: found.moves.split(" ").filter(Boolean), isOptimal: found.optimal };
}

/** A classic board of this size, at random. */
export async function shuffle({ size, goal }, signal) {
  return (await ask("shuffle", { size, goal }, signal)).board;
}

/** A board of the same puzzle: at a `distance`, `unreachable`, or else any that can be won. */
export async function deal(game, wanted, signal) {
  const puzzle = puzzleOf(game);
  if (!Object.keys(wanted).length) return (await ask("shuffle", puzzle, signal)).board;
  const search = isClassic(game) && boardOf(game).marks.length > TABLE_CELLS;
  const [drawn] = await ask("sample", { ...puzzle, ...wanted, search, n: 1 }, signal);
  return drawn.board;
}

export function space(game, signal) {
  return ask("histogram", puzzleOf(game), signal);
}

function puzzleOf(game) {
  const { rules, goal, metric, board } = game;
  return { rules, goal, metric, ...(isClassic(game) ? { size: sizeOf(game) } : { board }) };
}

async function ask(what, parameters, signal) {
  const address = `api/${what}?${new URLSearchParams(parameters)}`;
  const reply = await fetch(address, { signal }).catch(() => null);
  const body = await reply?.json().catch(() => null);
  signal.throwIfAborted();
  if (!reply) throw new Error("The server does not answer. Try again when it is back.");
  if (!body) throw new Error(`The server failed, with status ${reply.status}. Try again.`);
  if (!reply.ok) throw new Error(body.plain ?? body.error, { cause: body.error });
  return body;
}
