// The ways that a game begins: picked, dealt, pasted, linked to, swapped or designed.

import { readAddress } from "./address.js";
import * as design from "./design.js";
import { boardOf, isClassic, newGame, revisited, rewound, sizeOf } from "./game.js";
import { byId, pickedPuzzle, say } from "./panel.js";
import { METRICS } from "./puzzles.js";
import { Board } from "./rules.js";
import { begin, beginWhenReady, draw, pause, position, select, session, show } from "./session.js";
import * as source from "./source.js";
import { describePuzzle } from "./words.js";

const OPENING = { rules: "tiles", goal: "last", metric: "single", board: "1 2 3/4 5 6/7 8 0" };
const OPENING_DISTANCE = 8;
const TARGET_CAR = "X"; // without it, the usual goal would pass to another car
const GOAL_LABEL = labelOf("goal|target");
const START_LABEL = labelOf("start|initial");

/** Such a word before a colon or an equals sign, or on a line of its own. */
function labelOf(words) {
  const name = `(?:${words})(?:[ _]?(?:state|board))? *`;
  return new RegExp(`\\b${name}[:=]|^[# ]*${name}$`, "im");
}

function beginWith(board, options) {
  begin(newGame(session.game, String(board)), options);
}

/** The same board, with another `goal` or `metric`. */
export function changePuzzle(changes) {
  if (session.game) begin(newGame({ ...session.game, ...changes }, session.game.board));
}

export async function pick() {
  const { size, ...puzzle } = pickedPuzzle();
  const before = session.game ?? OPENING;
  const usual = { ...before, metric: Object.keys(METRICS[puzzle.rules])[0], goal: "last" };
  if (!size) return begin(newGame({ ...usual, ...puzzle }, puzzle.board));
  const kept = isClassic(before) ? { metric: before.metric, goal: namedGoal(before) } : {};
  const wanted = { ...usual, ...puzzle, ...kept };
  await beginWhenReady("Dealing…", async (own) => ({
    game: newGame(wanted, await source.shuffle({ ...wanted, size }, own)),
  }));
}

/** A goal that is a picture belongs to its own board, and a named one suits the next too. */
function namedGoal({ goal }) {
  return goal.includes("/") ? "last" : goal;
}

export function deal(wanted) {
  const like = session.game ?? source.fixed ?? OPENING;
  return beginWhenReady("Dealing…", async (own) => {
    if (!wanted.unreachable || !isClassic(like)) {
      return { game: newGame(like, await source.deal(like, wanted, own)) };
    }
    const board = Board.parse(await source.deal(like, {}, own), "tiles");
    const lost = board.swapped(board.marks.indexOf("1"), board.marks.indexOf("2"));
    return { game: newGame(like, String(lost)) };
  });
}

/** The source reads the board, in whatever form it was written. */
function load(asked, options) {
  const fetchGame = async (own) => {
    const found = await source.explore(asked, own);
    const rules = found.rules ?? "tiles";
    const isUsual = rules !== "tiles" && !source.fixed && ["", "last"].includes(asked.goal);
    const puzzle = { rules, goal: isUsual ? "last" : found.goal, metric: found.metric };
    const board = String(design.lettered(Board.parse(found.board, rules), found.pieces ?? []));
    return { game: newGame(puzzle, board), position: board === found.board ? found : null };
  };
  return beginWhenReady("Loading…", fetchGame, options);
}

/** The board, and then each goal that the text labels, whether before or after it. */
function partsOf(text) {
  const [board, ...goals] = text.split(GOAL_LABEL);
  if (board.trim() || goals.length !== 1) return [board, ...goals];
  const [goal, ...starts] = goals[0].split(START_LABEL);
  return [starts.join("\n"), goal];
}

export async function paste() {
  const [board, ...labelled] = partsOf(byId("pasted").value);
  const goals = [...labelled, byId("pasted-goal").value].map((text) => text.trim()).filter(Boolean);
  if (goals.length > 1) throw new Error("There are two goals. Give only one.");
  if (!board.trim()) throw new Error("There is no board. Paste it first, before any goal.");
  const before = session.game ?? OPENING;
  const rules = source.fixed?.rules ?? byId("rules").value;
  const isAlike =
    !source.fixed && rules === before.rules && (rules !== "tiles" || isClassic(before));
  const followsPicture = rules === "tiles" && before.rules === rules && !isClassic(before);
  await load({
    board,
    rules,
    goal: goals[0] ?? (isAlike ? namedGoal(before) : ""),
    metric: isAlike && !goals.length ? before.metric : "",
    likelySize: sizeOf(before),
    likelyGoal: followsPicture && !goals.length && before.goal,
  });
  byId("pasted-goal").value = "";
  say(describePuzzle(session.game));
}

export async function openAddress() {
  const { game, asks } = readAddress();
  const options = { isNewEntry: false };
  // An exported file may since have been written over with another puzzle.
  const isPlayable = game && (!source.fixed || (await source.explore(game).catch(() => null)));
  if (isPlayable) return begin(revisited(game, session.game), options);
  try {
    await (asks.board ? load(asks, options) : openFirstGame(options));
  } catch (error) {
    if (error.name === "AbortError" || !asks.board) throw error;
    await openFirstGame(options);
    throw new Error(`The link holds no board that can be used. ${error.message}`);
  }
}

function openFirstGame(options) {
  const like = source.fixed ?? OPENING;
  const fetchGame = async (own) => {
    const layers = source.fixed && (await source.space()).layers;
    const distance = Math.min(OPENING_DISTANCE, (layers?.length ?? Number.POSITIVE_INFINITY) - 1);
    const board = source.fixed?.board ?? (await source.deal(like, { distance }, own));
    return { game: newGame(like, board) };
  };
  return beginWhenReady("Dealing…", fetchGame, options);
}

export function pickToSwap(cell) {
  const board = boardOf(session.game);
  if (!board.pieces().some(([first]) => first === cell)) return;
  if (session.selected === null) return select(cell);
  if (session.selected === cell) return select(null);
  beginWith(board.swapped(session.selected, cell));
}

export async function fix() {
  const before = boardOf(session.game).marks;
  const fixed = Board.parse((await position()).fix, "tiles");
  const tiles = before.filter((tile, cell) => tile !== fixed.marks[cell]);
  beginWith(fixed);
  say(`Swapping tiles ${tiles.join(" and ")} took the board to the other island.`);
}

export function toggleSwapping() {
  pause();
  const mode = session.mode === "swap" ? "play" : "swap";
  Object.assign(session, { mode, selected: null, hinted: null });
  say(mode === "swap" ? "Pick two tiles to lift out and swap." : "");
  draw();
}

export function toggleDesigning() {
  const mode = session.mode === "design" ? "play" : "design";
  beginWith(session.game.board, { mode, isNewEntry: session.game.earlier.length > 0 });
}

export function edit({ board, cell = null }) {
  const { game, facts, drafts } = session;
  const next = newGame({ ...game, goal: design.lastingGoal(game, facts.goal) }, String(board));
  begin(next, { mode: "design", drafts: [...drafts, game], selected: cell });
}

export function remove() {
  if (session.mode !== "design") return;
  const { game, facts, selected } = session;
  const goal = game.goal === "last" ? (facts.goal ?? TARGET_CAR) : game.goal;
  edit({ board: design.removed(boardOf(game), selected, goal) });
}

export function add({ dataset }) {
  const [rows, cols] = dataset.shape.split("x").map(Number);
  edit(design.added(boardOf(session.game), { rows, cols, isWall: "wall" in dataset }));
}

export function undo() {
  const { game, mode, drafts } = session;
  if (mode === "design") begin(drafts.at(-1), { mode, drafts: drafts.slice(0, -1) });
  else show(rewound(game, game.earlier.length - 1));
}
