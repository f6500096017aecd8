// What the page says of a game.

import { isClassic } from "./game.js";
import { GOALS, METRICS } from "./puzzles.js";
import { WALL } from "./rules.js";

export const ARROWS = { U: "↑", D: "↓", L: "←", R: "→" };
const WAY_NAMES = { U: "up", D: "down", L: "left", R: "right" };
const PIECE_NOUNS = { tiles: "Tile", blocks: "Block", cars: "Car" };
const INVERSION = "An inversion is a pair of tiles in which the higher comes first, row by row.";

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function pieceName(board, cell) {
  const mark = board.marks[cell];
  return mark === WALL ? "Wall" : `${PIECE_NOUNS[board.rules]} ${mark}`;
}

/** A pasted text seldom says either, so the player is told which were taken. */
export function describePuzzle(game) {
  const usual = game.goal === "last" ? "the usual one" : "as shown";
  const goal = (isClassic(game) && GOALS[game.goal]) || usual;
  return `Goal: ${goal}. A move is ${METRICS[game.rules][game.metric]}.`;
}

export function describeMove({ route, value, isNearer }) {
  if (value === null) return `slides ${routeWords(route)}`;
  return `slides ${routeWords(route)}, leaves ${value} to go${isNearer ? ", optimal" : ""}`;
}

export function describeHint(board, { from, route }, isProven) {
  const mark = board.marks[from];
  const isAlone = board.marks.filter((other) => other === mark).length === 1;
  const noun = PIECE_NOUNS[board.rules].toLowerCase();
  const piece = board.rules !== "tiles" || isAlone ? `${noun} ${mark}` : `the marked ${noun}`;
  return `Slide ${piece} ${routeWords(route)}${isProven ? "" : " (not proven best)"}.`;
}

function routeWords(route) {
  const runs = route.match(/(.)\1*/g);
  const words = runs.map((run) => WAY_NAMES[run[0]] + (run.length > 1 ? ` ${run.length}` : ""));
  return words.join(", then ");
}

/** A headline, and a line under it. */
export function statusOf(game, position, isDesigning) {
  const { reachable, distance, lower_bound: least, upper_bound: most } = position;
  const advice = (text) => (game.earlier.length ? "" : text); // the score takes its place
  if (!reachable) {
    const lost = isDesigning ? "This layout cannot be won" : "This board cannot be solved";
    return [lost, isClassic(game) ? "No slides can mend this order." : position.reason];
  }
  if (isDesigning) return [`Par is ${distance}`, "Drag a piece to wherever it fits."];
  if (distance === 0) return ["Solved", advice("This is the goal.")];
  if (game.isUnaided) return ["Playing unaided", advice("Reach the goal to see par.")];
  if (distance === null) {
    const bound = least ? `No path is shorter than ${least}.` : "A shorter way may exist.";
    return [`At most ${counted(most, "move")}: not proven`, advice(bound)];
  }
  const legend = "Each move shows the distance that it leads to. ★\u00a0gets nearer.";
  return [`${counted(distance, "move")} from the goal`, advice(legend)];
}

/** Why a classic board is lost. */
export function parityOf(game, position) {
  return position?.reachable === false && isClassic(game) ? `${INVERSION} ${position.reason}` : "";
}

/** `par` and `distance` are null where they are not proven. */
export function scoreOf(game, { par, distance, firstWasted }) {
  const made = game.earlier.length;
  if (!made) return "";
  const bySolver = game.earlier.filter((move) => move.bySolver).length;
  const others = bySolver ? `, and the solver ${bySolver}` : "";
  const lines = [`You have made ${counted(made - bySolver, "move")}${others}.`];
  if (par !== null && (!game.isUnaided || distance === 0)) {
    lines.push(`Par is ${par}.`);
    const isOwnWork = !game.hints && !game.sawSolution;
    if (firstWasted) lines.push(`Move ${firstWasted} was the first one wasted.`);
    else if (isOwnWork && distance === par - made) lines.push("None was wasted.");
  }
  if (game.hints) lines.push(`You took ${counted(game.hints, "hint")}.`);
  if (game.sawSolution && !bySolver) lines.push("The solver showed you the way.");
  return lines.join(" ");
}
