// Boards on the screen. A piece keeps its element from move to move, so that it can slide.

import { WALL, WAYS } from "./rules.js";
import { ARROWS, describeMove, pieceName } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";
const INSET = 0.14; // of a piece's path, in cells. Its stroke fills most of that, with round corners
const MOST_LABELS_IN_A_CELL = 4;
const TILE_HUES = [48, 5, 210, 130, 280, 28, 175, 325];

const frame = document.getElementById("board");

/**
 * `moves` are the legal ones, each with a `value` that is null if it is hidden or unknown.
 * `selected` is a piece's first cell, and `hinted` a move. Where `canLift`, any piece can be picked.
 */
export function drawBoard(board, { goal, moves, selected, hinted, canLift, canEdit }) {
  for (const [element, cells] of placePieces(frame, board, goal, "button")) {
    const [first] = cells;
    const own = moves.filter((move) => move.from === first);
    const isUsable = canEdit || own.length > 0 || (canLift && board.marks[first] !== WALL);
    const hint = hinted?.from === first ? hinted : null;
    element.dataset.ways = canEdit ? "UDLR" : [...new Set(own.map((m) => m.route[0]))].join("");
    element.classList.toggle("usable", isUsable);
    element.classList.toggle("optimal", own.some(isBest));
    element.classList.toggle("selected", selected === first);
    element.classList.toggle("hinted", Boolean(hint));
    element.tabIndex = isUsable ? 0 : -1;
    element.ariaDisabled = !isUsable;
    element.querySelector("i").textContent = hint ? ARROWS[hint.route[0]] : "";
    element.querySelector("small").textContent = board.hasOneBlank ? valueText(own[0]) : "";
    element.ariaLabel = [
      pieceName(board, first),
      `row ${Math.floor(first / board.cols) + 1}, column ${(first % board.cols) + 1}`,
      ...own.map(describeMove),
      ...(selected === first || hint ? ["marked"] : []),
    ].join(", ");
  }
  drawDestinations(board, board.hasOneBlank ? [] : moves, selected, hinted);
  const outline = goal && board.rules !== "tiles" ? outlineOf(goal) : "";
  frame.querySelector("#target").setAttribute("viewBox", `0 0 ${board.cols} ${board.rows}`);
  frame.querySelector("#target path").setAttribute("d", outline);
}

/** A picture that cannot be played. With no goal it is empty. */
export function drawGoal(picture, goal) {
  picture.hidden = !goal;
  if (goal) placePieces(picture, goal, goal, "span");
}

/** The board as a drag has it so far, with one piece part of the way to its next cell. */
export function drawDrag(board, goal, cell, [down, right]) {
  for (const [element, [first]] of placePieces(frame, board, goal, "button")) {
    if (first !== cell) continue;
    element.classList.add("dragged");
    element.style.setProperty("--down", down);
    element.style.setProperty("--right", right);
  }
}

/** Each piece's element with its cells, walls among them. */
function placePieces(parent, board, goal, tag) {
  parent.style.setProperty("--rows", board.rows);
  parent.style.setProperty("--cols", board.cols);
  parent.dataset.rules = board.rules;
  const walls = [...board.marks.keys()].filter((cell) => board.marks[cell] === WALL);
  const pieces = [...board.pieces(), ...walls.map((cell) => [cell])];
  const shapes = pieces.map((cells) => shapeOf(cells, board.cols));
  const looks = pieces.map(([first], at) => [board.rules, board.marks[first], shapes[at].path]);

  const spare = new Set(parent.querySelectorAll(".piece"));
  const take = (at, mustStay) => {
    const found = [...spare].find(
      ({ dataset }) =>
        dataset.look === String(looks[at]) && (!mustStay || Number(dataset.cell) === pieces[at][0]),
    );
    spare.delete(found);
    return found;
  };
  const elements = pieces
    .map((_, at) => take(at, true))
    .map((unmoved, at) => unmoved ?? take(at, false) ?? newPiece(tag, looks[at], shapes[at]));
  for (const element of spare) element.remove();

  const tiles = board.marks.filter((mark) => Number(mark) > 0);
  const hasColours = board.rules === "tiles" && new Set(tiles).size < tiles.length;
  return elements.map((element, at) => {
    const [first] = pieces[at];
    const mark = board.marks[first];
    const isTarget = board.rules !== "tiles" && mark !== WALL && goal?.marks.includes(mark);
    element.dataset.cell = first;
    element.style.setProperty("--row", shapes[at].top);
    element.style.setProperty("--col", shapes[at].left);
    element.classList.remove("dragged");
    element.classList.toggle("target", Boolean(isTarget));
    element.classList.toggle("home", goal?.marks[first] === mark && mark !== "?");
    element.classList.toggle("coloured", board.rules !== "tiles" || hasColours);
    if (!element.parentNode) parent.append(element);
    return [element, pieces[at]];
  });
}

/** A piece's box, and a path that covers its cells and the seams between them. */
function shapeOf(cells, cols) {
  const [ownRows, ownCols] = [cells.map((c) => Math.floor(c / cols)), cells.map((c) => c % cols)];
  const [top, left] = [Math.min(...ownRows), Math.min(...ownCols)];
  const [height, width] = [Math.max(...ownRows) - top + 1, Math.max(...ownCols) - left + 1];
  const spots = cells.map((_, at) => [ownRows[at] - top, ownCols[at] - left]);
  const has = (row, col) => spots.some((spot) => spot[0] === row && spot[1] === col);
  const box = (row, col, tall, wide) =>
    `M${col + INSET} ${row + INSET}h${wide - 2 * INSET}v${tall - 2 * INSET}H${col + INSET}z`;
  const boxes = spots.flatMap(([row, col]) => {
    const [across, below] = [has(row, col + 1), has(row + 1, col)];
    if (across && below && has(row + 1, col + 1)) return box(row, col, 2, 2);
    return [box(row, col, 1, across ? 2 : 1), box(row, col, below ? 2 : 1, 1)];
  });
  const isFull = cells.length === height * width;
  return { top, left, height, width, isFull, firstCol: spots[0][1], path: boxes.join("") };
}

function newPiece(tag, look, { height, width, isFull, firstCol, path }) {
  const [rules, mark] = look;
  const element = document.createElement(tag);
  element.className = `piece ${{ [WALL]: "wall", "?": "nameless" }[mark] ?? ""}`;
  Object.assign(element.dataset, { tile: mark, look: String(look) });
  element.append(document.getElementById("piece").content.cloneNode(true));
  element.querySelector("b").textContent = mark === WALL ? "" : mark;
  element.querySelector("svg").setAttribute("viewBox", `0 0 ${width} ${height}`);
  for (const each of element.querySelectorAll("path")) each.setAttribute("d", path);
  if (rules === "cars" && mark !== WALL) element.firstElementChild.append(roofOf(height, width));
  const numbers = { height, width, hue: hueOf(rules, mark, height, width) };
  // The mark of a bent piece goes on its first cell, as its middle may be a gap.
  const face = isFull ? [0, width, height] : [firstCol, 1, 1];
  [numbers["face-col"], numbers["face-width"], numbers["face-height"]] = face;
  for (const [name, value] of Object.entries(numbers))
    element.style.setProperty(`--${name}`, value);
  return element;
}

function roofOf(height, width) {
  const roof = document.createElementNS(SVG, "rect");
  const [x, y] = width > height ? [0.5, 0.22] : [0.22, 0.5];
  const sizes = { x, y, width: width - 2 * x, height: height - 2 * y, rx: 0.14 };
  for (const [name, value] of Object.entries(sizes)) roof.setAttribute(name, value);
  return roof;
}

// Blocks of one shape look alike, as they are interchangeable. Red is kept for those with a goal.
function hueOf(rules, mark, height, width) {
  if (rules === "tiles") return TILE_HUES[(Number(mark) || 0) % TILE_HUES.length];
  if (rules === "blocks") return 40 + (((height - 1) * 170 + (width - 1) * 125) % 280);
  return 35 + ((mark.charCodeAt(0) * 103) % 270);
}

/** The edges of the places that the goal's pieces must reach. */
function outlineOf(goal) {
  const edges = goal.pieces().flatMap((cells) =>
    cells.flatMap((cell) => {
      const [y, x] = [Math.floor(cell / goal.cols), cell % goal.cols];
      const sides = {
        U: `${x} ${y}h1`,
        D: `${x} ${y + 1}h1`,
        L: `${x} ${y}v1`,
        R: `${x + 1} ${y}v1`,
      };
      const isOuter = (way) => !cells.includes(goal.cellFrom(cell, WAYS[way]));
      return Object.keys(sides)
        .filter(isOuter)
        .map((way) => `M${sides[way]}`);
    }),
  );
  return edges.join("");
}

/** A label for each move, in the empty cell that it reaches. A selected piece shows only its own. */
function drawDestinations(board, moves, selected, hinted) {
  const isSelecting = moves.some((move) => move.from === selected);
  const shown = moves
    .filter((move) => (isSelecting ? move.from === selected : move.value !== null))
    .sort((one, other) => one.value - other.value);
  const byCell = new Map();
  for (const move of shown) {
    const cell = leadingCell(board, move);
    byCell.set(cell, [...(byCell.get(cell) ?? []), move]);
  }
  const groups = [...byCell].map(([cell, arriving]) => {
    const group = document.createElement("div");
    group.style.setProperty("--row", Math.floor(cell / board.cols));
    group.style.setProperty("--col", cell % board.cols);
    for (const move of arriving.slice(0, MOST_LABELS_IN_A_CELL)) {
      const label = group.appendChild(document.createElement("button"));
      const piece = `${board.marks[move.from]}${ARROWS[move.route.at(-1)]}`;
      label.textContent = `${piece} ${valueText(move)}`;
      label.dataset.move = move.name;
      label.tabIndex = -1; // the arrow keys make these moves
      label.ariaLabel = `${pieceName(board, move.from)}, ${describeMove(move)}`;
      label.classList.toggle("optimal", isBest(move));
      label.classList.toggle("hinted", move.name === hinted?.name);
    }
    return group;
  });
  const layer = frame.querySelector("#destinations");
  layer.classList.toggle("selecting", isSelecting);
  layer.replaceChildren(...groups);
}

function leadingCell(board, move) {
  const [down, right] = WAYS[move.route.at(-1)];
  const progress = (cell) => down * Math.floor(cell / board.cols) + right * (cell % board.cols);
  const entered = move.board.pieceAt(move.to).filter((cell) => board.marks[cell] === board.empty);
  return entered.sort((one, other) => progress(other) - progress(one))[0];
}

function isBest(move) {
  return move.value !== null && move.isNearer;
}

function valueText(move) {
  if (!move || move.value === null) return "";
  return isBest(move) ? `★ ${move.value}` : String(move.value);
}
