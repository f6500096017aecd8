// Pointers and keys on the board, turned into what the player meant by them.

import { OPPOSITE, WAYS } from "./rules.js";

const frame = document.getElementById("board");
const DRAG_PIXELS = 8; // less is a tap
const SWIPE_PIXELS = 24;
const SCROLL_PIXELS = 120; // a finger that goes so far past its piece is scrolling
const KEY_WAYS = { ArrowUp: "U", ArrowDown: "D", ArrowLeft: "L", ArrowRight: "R" };

/** `on.grab(cell)` gives a drag, or null if the piece cannot be dragged now. */
export function listenToPointers(on) {
  let held = null; // the drag, with where the pointer went down
  let wasDragged = false;

  const travel = ({ clientX, clientY }) => [clientY - held.clientY, clientX - held.clientX];
  const letGo = () => {
    if (held && wasDragged) on.cancel();
    held = null;
  };

  window.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary) return letGo(); // a pinch
    wasDragged = false;
    const piece = event.button === 0 && event.target.closest("#board .piece");
    const drag = piece && on.grab(Number(piece.dataset.cell));
    held = drag ? { drag, clientX: event.clientX, clientY: event.clientY } : null;
  });
  window.addEventListener("pointermove", (event) => {
    if (!held || !event.isPrimary) return;
    wasDragged ||= Math.hypot(...travel(event)) >= DRAG_PIXELS;
    if (!wasDragged) return;
    held.drag.follow(travel(event).map((pixels) => pixels / cellPixels()));
    on.drag(held.drag);
  });
  window.addEventListener("pointerup", (event) => {
    if (!held || !wasDragged) return letGo();
    const { drag } = held;
    const [down, right] = travel(event);
    const overshoot = Math.abs(down - drag.shift[0] * cellPixels());
    if (event.pointerType === "touch" && overshoot > Math.max(SCROLL_PIXELS, cellPixels())) {
      return letGo();
    }
    if (Math.hypot(down, right) >= SWIPE_PIXELS) drag.flick(waysToward([down, right])[0]);
    held = null;
    on.drop(drag);
  });
  window.addEventListener("pointercancel", letGo);
  frame.addEventListener("click", (event) => {
    const isByKey = event.detail === 0;
    if (wasDragged && !isByKey) return;
    const { cell, move } = event.target.closest("button")?.dataset ?? {};
    if (move) on.choose(move);
    else on.tap(cell === undefined ? null : Number(cell));
  });
}

export function listenToKeys(on) {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const isShortcut = event.altKey || event.ctrlKey || event.metaKey;
    const isSideways = key === "ArrowLeft" || key === "ArrowRight";
    const isBusy = target.matches("textarea, input:not([type=checkbox]), dialog *");
    if (isShortcut || isBusy || (target.matches("select, option") && !isSideways)) return;
    if (KEY_WAYS[key]) on.arrow(KEY_WAYS[key]);
    else if (key === "?") on.hint();
    else if (key === "Delete" || key === "Backspace") on.remove();
    else if (key === "Escape") on.tap(null);
    else if (/^\w$/.test(key)) on.mark(key);
    else return;
    event.preventDefault();
  });
  frame.addEventListener("focusin", ({ target }) => {
    if (target.matches(".piece:focus-visible")) on.focus(Number(target.dataset.cell));
  });
}

/** A piece that is dragged by the rules, a cell at a time, after the pointer. */
export class Slide {
  steps = []; // a move of one cell each
  shift = [0, 0]; // rows down and columns right
  lean = [0, 0]; // toward the next cell

  constructor(board, cell, metric) {
    this.start = { board, to: cell };
    this.metric = metric;
  }

  get board() {
    return (this.steps.at(-1) ?? this.start).board;
  }

  get cell() {
    return (this.steps.at(-1) ?? this.start).to;
  }

  follow(pointer) {
    const gap = () => pointer.map((cells, axis) => cells - this.shift[axis]);
    const pull = (way) => WAYS[way][0] * gap()[0] + WAYS[way][1] * gap()[1];
    const nextWay = () => waysToward(gap()).find((way) => this.#canGo(way));
    for (let way = nextWay(); way && pull(way) > 0.5; way = nextWay()) this.#go(way);
    const way = nextWay();
    this.lean = way ? WAYS[way].map((unit) => unit * pull(way)) : [0, 0];
  }

  /** A swipe that is too short to reach the next cell still means it. */
  flick(way) {
    if (!this.steps.length && this.#canGo(way)) this.#go(way);
  }

  #isBack(way) {
    return this.steps.at(-1)?.route === OPPOSITE[way];
  }

  #canGo(way) {
    return this.#isBack(way) || this.board.stepped(this.cell, way, this.metric) !== null;
  }

  #go(way) {
    if (this.#isBack(way)) this.steps.pop();
    else this.steps.push(this.board.step(this.cell, way, this.metric));
    this.shift = this.shift.map((cells, axis) => cells + WAYS[way][axis]);
  }
}

/** A piece that a designer has lifted, which goes wherever the pointer does. */
export class Lift {
  shift = [0, 0];
  lean = [0, 0];

  constructor(board, cell) {
    this.start = { board, to: cell };
    this.board = board;
    this.cell = cell;
  }

  follow(pointer) {
    this.lean = pointer;
    this.shift = pointer.map(Math.round);
  }

  flick() {}
}

/** The one or two ways that lead along an offset, the one with more to go first. */
function waysToward([down, right]) {
  const ways = [down && (down > 0 ? "D" : "U"), right && (right > 0 ? "R" : "L")];
  return (Math.abs(down) >= Math.abs(right) ? ways : ways.reverse()).filter(Boolean);
}

function cellPixels() {
  return frame.clientWidth / Number(frame.style.getPropertyValue("--cols"));
}
