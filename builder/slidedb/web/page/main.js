// The game: what is on the board, and what each control does to it.

import { readAddress, writeAddress } from "./address.js";
import { cellsOf, legalMoves, moved, sizeOf, swapped, tileWay } from "./boards.js";
import { byId, choose, drawHistogram, drawScore, drawStatus, say } from "./panel.js";
import * as source from "./source.js";
import { drawBoard, listenToBoard } from "./tiles.js";

const STEP_MILLISECONDS = 380;
const OPENING_DISTANCE = 8;

let game = null; // board, goal, metric, and the `earlier` boards of this attempt
let marked = [];
let plan = []; // the rest of the solution that is being shown
let playback = null;
const answers = new Map();

function remembered(key, ask) {
  if (!answers.has(key)) {
    answers.set(key, ask());
    answers.get(key).catch(() => answers.delete(key));
  }
  return answers.get(key);
}

function positionOf(board, { goal, metric } = game) {
  return remembered([board, goal, metric].join(), () => source.explore({ board, goal, metric }));
}

const isSwapping = () => byId("swap").ariaPressed === "true";
const puzzle = () => ({ size: sizeOf(game.board), goal: game.goal, metric: game.metric });

async function draw() {
  const [drawn, showsValues] = [game, !byId("unaided").checked];
  const look = () => ({ showsValues, isSwapping: isSwapping(), marked });
  for (const [id, value] of Object.entries(puzzle())) choose(id, value);
  byId("undo").disabled = !game.earlier.length;
  drawBoard(game, null, look());
  const slow = setTimeout(() => drawn === game && drawStatus(null), 200);
  const position = await positionOf(game.board).finally(() => clearTimeout(slow));
  if (drawn !== game) return;
  drawBoard(game, position, look());
  drawStatus(position, showsValues);
  for (const id of ["hint", "play", "step"]) {
    byId(id).disabled = !position.reachable || position.distance === 0;
  }
  const layers = remembered(Object.values(puzzle()).join(), () => source.layers(drawn));
  const earlier = Promise.all(drawn.earlier.map((board) => positionOf(board)));
  const [counts, positions] = await Promise.all([layers, earlier]);
  if (drawn !== game) return;
  drawHistogram(counts, showsValues ? position.distance : null);
  drawScore([...positions, position], showsValues);
}

function show(next, { isNewEntry = true, rest = [] } = {}) {
  [game, marked, plan] = [next, [], rest];
  if (!rest.length) pause();
  say("");
  writeAddress(game, isNewEntry);
  return draw();
}

function start(board, changes = {}) {
  return show({ ...game, ...changes, board, earlier: [] });
}

function slide(move, options) {
  const board = moved(game.board, move);
  return board && show({ ...game, board, earlier: [...game.earlier, game.board] }, options);
}

function onTile(tile) {
  if (!isSwapping()) {
    const move = legalMoves(game.board, game.metric).find((each) => each.tile === tile);
    return move && slide(move.move);
  }
  if (marked.length === 1 && marked[0] !== tile) {
    byId("swap").ariaPressed = false;
    return start(swapped(game.board, marked[0], tile));
  }
  marked = marked.includes(tile) ? [] : [tile];
  return draw();
}

async function step() {
  const asked = game;
  const [move, ...rest] = plan.length ? plan : await source.solve(game);
  // Not waited for, so that a slow answer does not slow the animation.
  if (move && asked === game) guarded(slide)(move, { isNewEntry: !plan.length, rest });
}

function pause() {
  clearInterval(playback);
  playback = null;
  byId("play").textContent = "Solve";
}

async function play() {
  if (playback) return pause();
  await step();
  if (!plan.length || playback) return;
  const pace = plan.length > 100 ? STEP_MILLISECONDS / 3 : STEP_MILLISECONDS;
  playback = setInterval(guarded(step), pace);
  byId("play").textContent = "Pause";
}

async function hint() {
  const asked = game;
  const position = await positionOf(game.board);
  if (asked !== game) return;
  const [{ tile, move }] = position.moves;
  marked = [tile];
  say(
    `Slide tile ${tile} ${tileWay(move)}${position.distance === null ? " (not proven best)" : ""}.`,
  );
  await draw();
}

async function deal(changes, distance) {
  say("Dealing…");
  const wanted = { ...puzzle(), ...changes };
  await start(await source.deal(wanted, distance), { goal: wanted.goal });
}

async function paste() {
  const asked = { ...game, board: byId("pasted").value };
  // A flat board has the present size if its cells fit that.
  const { board } = await source.explore(asked).catch((error) => {
    if (!/size=/.test(error.message)) throw error;
    return source.explore({ ...asked, size: sizeOf(game.board) });
  });
  await start(board);
}

async function openAddress() {
  const asked = { ...readAddress(), ...source.fixedPuzzle };
  let complaint = "";
  let position =
    asked.board &&
    (await source.explore(asked).catch((error) => {
      complaint = `The address holds no board that can be used: ${error.message}`;
    }));
  if (!position) {
    const first = { size: "3x3", goal: "last", metric: "single", ...source.fixedPuzzle };
    const board = await source.deal(first, first.size === "2x2" ? 4 : OPENING_DISTANCE);
    [position, asked.earlier] = [await positionOf(board, first), []];
  }
  const { board, goal, metric } = position;
  await show({ board, goal, metric, earlier: asked.earlier }, { isNewEntry: false });
  say(complaint);
}

function guarded(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      pause();
      say(error.message);
      for (const [id, value] of Object.entries(game ? puzzle() : {})) choose(id, value);
    }
  };
}

const clicks = {
  undo: () => show({ ...game, board: game.earlier.at(-1), earlier: game.earlier.slice(0, -1) }),
  hint,
  play,
  step: () => {
    pause();
    return step();
  },
  random: () => deal({}),
  unreachable: async () => start(swapped(await source.deal(puzzle()), 1, 2)),
  fix: async () => {
    const { board, fix } = await positionOf(game.board);
    const tiles = cellsOf(board).filter((tile, at) => tile !== cellsOf(fix)[at]);
    await start(fix);
    say(`Swapping tiles ${tiles.join(" and ")} took the board to the other island.`);
  },
  swap: () => {
    byId("swap").ariaPressed = !isSwapping();
    marked = [];
    say(isSwapping() ? "Pick two tiles to lift out and swap." : "");
    return draw();
  },
};
const changes = {
  size: () =>
    deal({ size: byId("size").value, goal: game.goal.includes("/") ? "last" : game.goal }),
  goal: () => start(game.board, { goal: byId("goal").value }),
  metric: () => start(game.board, { metric: byId("metric").value }),
  unaided: draw,
};
const forms = { "at-distance": () => deal({}, byId("distance").valueAsNumber), paste };

for (const [type, actions] of Object.entries({ click: clicks, change: changes, submit: forms })) {
  for (const [id, action] of Object.entries(actions)) {
    byId(id).addEventListener(type, (event) => {
      if (type === "submit") event.preventDefault();
      guarded(action)();
    });
  }
}
for (const id of ["size", "goal", "metric"]) byId(id).disabled = Boolean(source.fixedPuzzle);
listenToBoard({ onTile: guarded(onTile), onMove: guarded((move) => game && slide(move)) });
window.addEventListener("popstate", guarded(openAddress));
guarded(openAddress)();
