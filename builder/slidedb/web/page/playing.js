// Moves, hints and the solution.

import * as design from "./design.js";
import { drawDrag } from "./drawing.js";
import { boardOf, played } from "./game.js";
import { Lift, Slide } from "./gestures.js";
import { byId, say } from "./panel.js";
import {
  amend,
  draw,
  goalBoard,
  guarded,
  isLive,
  pause,
  position,
  select,
  session,
  show,
  signal,
  stopPlayback,
} from "./session.js";
import { edit, pickToSwap } from "./setup.js";
import * as source from "./source.js";
import { describeHint } from "./words.js";

const STEP_MILLISECONDS = 380;
const LONG_SOLUTION = 100; // moves. It is played three times as fast

let planAsked = null; // shared by presses that come before the reply

function legalMoves() {
  return boardOf(session.game).moves(session.game.metric);
}

/** The piece stays selected, so that the arrow keys can take it further. */
function makeSteps(steps) {
  const game = steps.reduce((before, move) => played(before, move), session.game);
  show(game, { selected: boardOf(game).hasOneBlank ? null : steps.at(-1).to });
}

export function makeNamedMove(name) {
  show(played(session.game, boardOf(session.game).moveNamed(name, session.game.metric)));
}

/** A piece with one move makes it. One with more is selected, and shows them. */
export function tap(cell) {
  if (cell === null || session.mode === "design") return select(cell);
  if (session.mode === "swap") return pickToSwap(cell);
  const own = legalMoves().filter((move) => move.from === cell);
  if (own.length === 1) makeNamedMove(own[0].name);
  else select(own.length ? cell : null);
}

/** It moves the selected piece. With none, it moves the only piece that can go that way. */
export function arrow(way) {
  const { game, selected, mode } = session;
  const board = boardOf(game);
  if (mode === "design" && selected !== null) edit(design.nudged(board, selected, way));
  if (mode !== "play") return;
  const isChosen = selected !== null && !board.hasOneBlank;
  const cells = isChosen ? [selected] : board.pieces().map(([first]) => first);
  const steps = cells.map((cell) => board.step(cell, way, "single")).filter(Boolean);
  if (steps.length === 1) makeSteps(steps);
  else if (steps.length) say("Pick a piece first: click it, or press Tab or its mark.");
}

/** Pieces that share the mark take turns. */
export function selectByMark(key) {
  const board = boardOf(session.game);
  const mark = board.marks.includes(key) ? key : key.toUpperCase();
  const firsts = board.pieces().map(([first]) => first);
  const own = firsts.filter((cell) => board.marks[cell] === mark);
  if (own.length) selectPiece(own[(own.indexOf(session.selected) + 1) % own.length]);
}

/** With one blank there is no need, as each arrow key has only one tile to move. */
export function selectPiece(cell) {
  if (!boardOf(session.game).hasOneBlank && session.mode !== "swap") select(cell);
}

export function grab(cell) {
  if (!isLive() || session.mode === "swap") return null;
  const [board, { metric }] = [boardOf(session.game), session.game];
  return session.mode === "design" ? new Lift(board, cell) : new Slide(board, cell, metric);
}

function isCurrent(drag) {
  return isLive() && String(drag.start.board) === session.game.board;
}

export function showDrag(drag) {
  if (!isCurrent(drag)) return;
  if (!session.drag) {
    pause();
    selectPiece(drag.start.to);
  }
  session.drag = drag;
  drawDrag(drag.board, goalBoard(), drag.cell, drag.lean);
}

export function endDrag() {
  session.drag = null;
  draw();
}

export function drop(drag) {
  endDrag();
  if (!isCurrent(drag) || drag.shift.every((cells) => cells === 0)) return;
  if (drag instanceof Lift) edit(design.lifted(drag.board, drag.cell, drag.shift));
  else makeSteps(drag.steps);
}

export async function hint() {
  if (byId("hint").disabled || session.mode === "design") return;
  stopPlayback();
  const asked = signal();
  const { moves, distance, reachable, upper_bound: most } = await position();
  asked.throwIfAborted();
  if (!reachable || distance === 0) return;
  const board = boardOf(session.game);
  // Only a solution may have proven the distance, and then the first move can be a worse one.
  const nearer = moves.find((each) => session.facts.distance(each.board) === distance - 1);
  const isProven = distance !== null && (Boolean(nearer) || (most ?? distance) === distance);
  const move = legalMoves().find((each) => String(each.board) === (nearer ?? moves[0]).board);
  const hints = session.game.hints + (session.hinted ? 0 : 1);
  const selected = board.hasOneBlank ? null : move.from;
  Object.assign(session, { mode: "play", hinted: move, selected });
  say(describeHint(board, move, isProven));
  amend({ hints });
}

async function findPlan() {
  session.mode = "play";
  if (session.plan) return;
  say("Solving…");
  planAsked ??= source.solve(session.game, signal()).finally(() => {
    planAsked = null;
  });
  const plan = await planAsked;
  session.plan ??= plan;
  session.mode = "play";
  if (plan.isOptimal) session.facts.learnDistance(session.game.board, session.plan.moves.length);
}

function followPlan(isNewEntry) {
  const { game, facts, plan } = session;
  const [name, ...moves] = plan.moves;
  if (!name) return;
  const next = played(game, boardOf(game).moveNamed(name, game.metric), true);
  if (plan.isOptimal) facts.learnDistance(next.board, moves.length);
  show(next, { isNewEntry, plan: { ...plan, moves } });
}

export async function step() {
  stopPlayback();
  await findPlan();
  followPlan(true);
}

export async function playOrPause() {
  if (session.playback) return pause();
  await findPlan();
  if (session.playback || !session.plan.moves.length) return;
  const pace =
    session.plan.moves.length > LONG_SOLUTION ? STEP_MILLISECONDS / 3 : STEP_MILLISECONDS;
  session.playback = setInterval(guarded(followPlan), pace, false);
  followPlan(true);
}
