// The board on the screen. Each tile is a button that keeps its element, so that it can slide.

import { cellsOf, legalMoves, shapeOf, tileWay } from "./boards.js";

const frame = document.getElementById("board");
const SWIPE_PIXELS = 24;
const BLANK_WAYS = { ArrowUp: "D", ArrowDown: "U", ArrowLeft: "R", ArrowRight: "L" };

export function listenToBoard({ onTile, onMove }) {
  let start = null;
  frame.addEventListener("click", (event) => {
    const tile = event.target.closest(".tile");
    if (tile) onTile(Number(tile.dataset.tile));
  });
  frame.addEventListener(
    "touchstart",
    (event) => {
      start = event.touches[0];
    },
    { passive: true },
  );
  frame.addEventListener("touchend", (event) => {
    const [end] = event.changedTouches;
    const [right, down] = [end.clientX - start.clientX, end.clientY - start.clientY];
    if (Math.hypot(right, down) < SWIPE_PIXELS) return;
    event.preventDefault();
    if (Math.abs(right) > Math.abs(down)) onMove(right > 0 ? "L" : "R");
    else onMove(down > 0 ? "U" : "D");
  });
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("select, textarea, input:not([type=checkbox])");
    const isShortcut = event.altKey || event.ctrlKey || event.metaKey;
    if (!BLANK_WAYS[event.key] || isTyping || isShortcut) return;
    event.preventDefault();
    onMove(BLANK_WAYS[event.key]);
  });
}

/** `position` is null until it is known. `marked` tiles are hinted at, or picked for a swap. */
export function drawBoard({ board, metric }, position, { showsValues, isSwapping, marked }) {
  const [cells, { rows, cols }] = [cellsOf(board), shapeOf(board)];
  if (frame.children.length !== cells.length - 1) {
    frame.replaceChildren(...cells.slice(1).map((_, at) => newTile(at + 1)));
  }
  frame.style.setProperty("--rows", rows);
  frame.style.setProperty("--cols", cols);
  frame.classList.toggle("unreachable", position?.reachable === false);
  const moves = position?.moves ?? legalMoves(board, metric);
  const goal = position ? cellsOf(position.goal_board) : null;
  cells.forEach((tile, cell) => {
    if (!tile) return;
    const [element, row, col] = [frame.children[tile - 1], Math.floor(cell / cols), cell % cols];
    const move = isSwapping ? undefined : moves.find((each) => each.tile === tile);
    const value = showsValues ? (move?.distance ?? null) : null;
    const isBest = value !== null && value < position.distance;
    element.style.setProperty("--row", row);
    element.style.setProperty("--col", col);
    element.classList.toggle("movable", Boolean(move) || isSwapping);
    element.classList.toggle("optimal", isBest);
    element.classList.toggle("marked", marked.includes(tile));
    if (goal) element.classList.toggle("home", goal[cell] === tile);
    element.tabIndex = move || isSwapping ? 0 : -1;
    element.ariaDisabled = !(move || isSwapping);
    element.lastChild.textContent = value === null ? "" : `${isBest ? "★ " : ""}${value}`;
    element.ariaLabel = [
      `Tile ${tile}, row ${row + 1}, column ${col + 1}`,
      move && `slides ${tileWay(move.move)}`,
      value !== null && `leaves ${value} to go`,
      isBest && "optimal",
      marked.includes(tile) && "marked",
    ]
      .filter(Boolean)
      .join(", ");
  });
}

function newTile(tile) {
  const element = document.getElementById("tile").content.firstElementChild.cloneNode(true);
  element.dataset.tile = tile;
  element.firstChild.textContent = tile;
  return element;
}
