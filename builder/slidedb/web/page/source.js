// The answers, from the service. An exported page has offline.js in its place.

import { sizeOf } from "./boards.js";

export const fixedPuzzle = null;

const TABLE_CELLS = 10;

async function ask(what, parameters) {
  let reply;
  try {
    reply = await fetch(`api/${what}?${new URLSearchParams(parameters)}`);
  } catch {
    throw new Error("The server does not answer. Is slidedb serve still running?");
  }
  const body = await reply.json().catch(() => ({ error: `The server failed: ${reply.status}` }));
  if (!reply.ok) throw new Error(body.error);
  return body;
}

export function explore({ board, goal, metric, size = "" }) {
  return ask("board", { board, goal, metric, size });
}

export async function solve({ board, goal, metric }) {
  const { moves } = await ask("solve", { board, goal, metric, fast: true });
  return moves ? moves.split(" ") : [];
}

export async function deal({ size, goal, metric }, distance) {
  if (distance === undefined) return (await ask("shuffle", { size, goal })).board;
  const [rows, cols] = size.split("x");
  const search = rows * cols > TABLE_CELLS && metric === "single";
  return (await ask("sample", { size, goal, metric, distance, search, n: 1 }))[0].board;
}

export async function layers({ board, goal, metric }) {
  return (await ask("histogram", { size: sizeOf(board), goal, metric })).layers;
}
