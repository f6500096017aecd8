// The game that is on the screen: what is known of it, what is being asked, and drawing it all.
//
// Every request belongs to the present board. Whatever changes the board gives those requests up,
// so they never pile up, and a late reply is never seen.

import { writeAddress } from "./address.js";
import { drawBoard, drawGoal } from "./drawing.js";
import { Facts } from "./facts.js";
import { boardOf, boardsOf } from "./game.js";
import { byId, drawChoices, drawSpace, say } from "./panel.js";
import { Board } from "./rules.js";
import { parityOf, scoreOf, statusOf } from "./words.js";

export const session = {
  game: null,
  facts: null,
  mode: "play", // or "swap", or "design"
  selected: null, // a piece's first cell
  hinted: null, // a move
  plan: null, // the rest of a solution: its `moves`, and whether it `isOptimal`
  playback: null, // the timer that steps through the plan
  drafts: [], // the games that a designer's edits have replaced
  drag: null,
  waitingFor: "", // while a new game is being fetched, the words for that
};

let requests = new AbortController();
let lookup = null; // the promise of the present board's position
let hasFailed = false;
let firstWasted = null;

/** Runs what a player asked for, and shows the reason if it fails. */
export function guarded(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      if (error.name === "AbortError") return;
      say(
        error.message.replace(/^[a-z](?=[a-z ])/, (first) => first.toUpperCase()),
        true,
      );
      draw();
    }
  };
}

/** Whether there is a game, and no other on its way. */
export function isLive() {
  return Boolean(session.game) && !session.waitingFor;
}

/** For a request about the present board. */
export function signal() {
  return requests.signal;
}

/** Puts up a new game, of whose first board the `position` may be known. */
export function begin(game, { position, isNewEntry = true, ...kept } = {}) {
  session.facts?.drop();
  Object.assign(session, { facts: new Facts(game), mode: "play", drafts: [] }, kept);
  if (position) session.facts.learn(position);
  drawChoices(game);
  byId("rules").value = game.rules;
  show(game, { isNewEntry, selected: kept.selected, position });
}

/** Begins what `fetchGame` gives. Until then the board rests, and shows no number. */
export async function beginWhenReady(words, fetchGame, options) {
  stopPlayback();
  const own = giveUpRequests();
  Object.assign(session, { waitingFor: words, drag: null });
  say("");
  draw();
  window.scrollTo(0, 0);
  try {
    const { game, position } = await fetchGame(own);
    own.throwIfAborted();
    begin({ ...game, isUnaided: byId("unaided").checked }, { ...options, position });
  } catch (error) {
    if (own.aborted) throw own.reason;
    session.waitingFor = "";
    hasFailed = true; // until the old game, if there is one, is looked up again
    if (session.game) {
      drawChoices(session.game);
      lookUp({ isQuiet: true });
    }
    throw error;
  }
}

/** Goes on to another board of the same game. */
export function show(game, { isNewEntry = true, selected = null, plan = null, position } = {}) {
  if (!plan?.moves.length) stopPlayback();
  giveUpRequests();
  Object.assign(session, { game, selected, plan, hinted: null, drag: null, waitingFor: "" });
  firstWasted = null;
  hasFailed = false;
  say("");
  writeAddress(game, isNewEntry);
  if (session.playback) draw();
  else lookUp({ position });
}

/** Changes what is noted of the game, and not its board. */
export function amend(changes) {
  session.game = { ...session.game, ...changes };
  writeAddress(session.game, false);
  draw();
}

export function select(cell) {
  session.selected = cell;
  draw();
}

/** Stops any playback, and asks about the board that it has reached. */
export function pause() {
  if (!session.playback) return;
  stopPlayback();
  lookUp();
}

export function stopPlayback() {
  clearInterval(session.playback);
  session.playback = null;
}

/** The present board's position, for which it asks only if nothing has yet. */
export function position() {
  if (!lookup) lookUp();
  return lookup;
}

function giveUpRequests() {
  requests.abort();
  requests = new AbortController();
  lookup = null;
  return requests.signal;
}

function lookUp({ position: given, isQuiet = false } = {}) {
  const { game, facts } = session;
  const own = signal();
  lookup = given ? Promise.resolve(given) : facts.position(game.board, own);
  hasFailed = false;
  draw();
  guarded(async () => {
    try {
      await lookup;
      own.throwIfAborted();
      draw();
      if (session.mode !== "design" && !facts.space) facts.findSpace().then(draw);
      const found = await facts.firstWasted(boardsOf(game), own);
      own.throwIfAborted();
      firstWasted = found;
    } catch (error) {
      if (own.aborted) return;
      [lookup, hasFailed] = [null, true];
      if (!isQuiet) throw error;
    }
    draw();
  })();
}

export function goalBoard() {
  const { game, facts } = session;
  return facts.goal && Board.parse(facts.goal, game.rules);
}

/** The focus goes to the board if what had it can no longer be used. */
export function draw() {
  const focused = document.activeElement;
  drawAll();
  if (focused?.disabled || focused?.hidden || focused?.isConnected === false) {
    byId("board").focus({ preventScroll: true });
  }
}

function drawAll() {
  const { game, facts, mode } = session;
  const known = isLive() ? knownPosition() : null;
  document.body.classList.toggle("waiting", !isLive());
  document.body.dataset.mode = mode;
  drawStatus(known);
  drawButtons(known);
  if (!game) return;
  drawSpace(game, isLive() ? facts.space : null, known);
  for (const picture of document.querySelectorAll(".goal")) {
    drawGoal(picture, isLive() ? goalBoard() : null);
  }
  if (session.drag) return;
  drawBoard(boardOf(game), {
    goal: goalBoard(),
    moves: isLive() && mode === "play" ? valuedMoves(known) : [],
    selected: session.selected,
    hinted: session.hinted,
    canLift: isLive() && mode === "swap",
    canEdit: isLive() && mode === "design",
  });
}

/** A solution that is being shown is a bound on the distance, which needs no request. */
function knownPosition() {
  const { game, facts, plan } = session;
  const known = facts.known(game.board);
  if (!plan || Number.isInteger(known?.distance)) return known;
  const most = Math.min(plan.moves.length, known?.upper_bound ?? Number.POSITIVE_INFINITY);
  return { ...known, reachable: true, distance: most ? null : 0, upper_bound: most };
}

function valuedMoves(known) {
  const { game, facts, playback } = session;
  const showsValues = !game.isUnaided && !playback && known?.moves;
  return boardOf(game)
    .moves(game.metric)
    .map((move) => {
      const value = showsValues ? facts.distance(String(move.board)) : null;
      return { ...move, value, isNearer: value !== null && value < known.distance };
    });
}

function drawStatus(known) {
  const { game, facts, mode, waitingFor } = session;
  const failure = mode === "design" ? "No par for this layout" : "No answer";
  const pending = waitingFor || (hasFailed ? failure : "Thinking…");
  const [headline, detail] = known ? statusOf(game, known, mode === "design") : [pending, ""];
  const score = game &&
    !waitingFor && {
      par: facts.distance(boardsOf(game)[0]),
      distance: known?.distance ?? null,
      firstWasted,
    };
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
  byId("score").textContent = score ? scoreOf(game, score) : "";
  byId("why").textContent = parityOf(game, known);
}

function drawButtons(known) {
  const { game, mode, drafts, playback } = session;
  const hasWayOn = isLive() && known?.reachable !== false && known?.distance !== 0;
  const enabled = {
    undo: isLive() && (mode === "design" ? drafts : game.earlier).length > 0,
    restart: isLive() && game.earlier.length > 0,
    hint: hasWayOn,
    play: hasWayOn,
    step: hasWayOn,
    design: isLive(),
    swap: isLive(),
  };
  for (const [id, isEnabled] of Object.entries(enabled)) byId(id).disabled = !isEnabled;
  byId("fix").hidden = !known?.fix;
  for (const id of ["hint", "play", "step"]) byId(id).hidden = Boolean(known?.fix);
  byId("play").textContent = playback ? "Pause" : "Solve";
  byId("swap").ariaPressed = mode === "swap";
  byId("design").ariaPressed = mode === "design";
  byId("design").textContent = mode === "design" ? "Play it" : "Design";
}
