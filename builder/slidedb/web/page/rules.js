// Boards of every kind, and how their pieces move. It knows no distances.
//
// A way is "U", "D", "L" or "R", and a route is a string of the ways that a piece goes.

export const WALL = "#";
export const WAYS = { U: [-1, 0], D: [1, 0], L: [0, -1], R: [0, 1] };
export const OPPOSITE = { U: "D", D: "U", L: "R", R: "L" };

/** It never changes. `marks` has what each cell holds, as it is printed, row by row. */
export class Board {
  constructor(rules, cols, marks) {
    this.rules = rules;
    this.cols = cols;
    this.rows = marks.length / cols;
    this.marks = marks;
    this.empty = rules === "tiles" ? "0" : ".";
  }

  /** From the printed form: "1 2 3/4 5 6/7 8 0", or for blocks and cars "AAB/..B". */
  static parse(text, rules) {
    const rows = text.split("/").map((row) => row.split(rules === "tiles" ? " " : ""));
    return new Board(rules, rows[0].length, rows.flat());
  }

  toString() {
    const gap = this.rules === "tiles" ? " " : "";
    const before = (cell) => (cell % this.cols ? gap : "/");
    return this.marks.map((mark, cell) => (cell ? before(cell) : "") + mark).join("");
  }

  /** With one blank a move is the blank's, as in "U" or "R2". Otherwise it is like "B:DL". */
  get hasOneBlank() {
    return this.rules === "tiles" && this.marks.indexOf("0") === this.marks.lastIndexOf("0");
  }

  /** The cells of whatever covers this one. Each tile and each wall is a single cell. */
  pieceAt(cell) {
    const mark = this.marks[cell];
    if (this.rules === "tiles" || mark === WALL || mark === this.empty) return [cell];
    return [...this.marks.keys()].filter((other) => this.marks[other] === mark);
  }

  /** The cells of each piece, in the order of appearance. */
  pieces() {
    const firsts = [...this.marks.keys()].filter((cell) => {
      const mark = this.marks[cell];
      if (mark === WALL || mark === this.empty) return false;
      return this.rules === "tiles" || this.marks.indexOf(mark) === cell;
    });
    return firsts.map((cell) => this.pieceAt(cell));
  }

  /** The cell so many rows down and columns right, or null if that is off the board. */
  cellFrom(cell, [down, right]) {
    const [row, col] = [Math.floor(cell / this.cols) + down, (cell % this.cols) + right];
    const isInside = row >= 0 && row < this.rows && col >= 0 && col < this.cols;
    return isInside ? row * this.cols + col : null;
  }

  /** The board with these cells holding this mark. */
  filled(cells, mark) {
    const marks = this.marks.slice();
    for (const cell of cells) marks[cell] = mark;
    return new Board(this.rules, this.cols, marks);
  }

  /** The board with the marks of two cells exchanged. */
  swapped(one, other) {
    return this.filled([one], this.marks[other]).filled([other], this.marks[one]);
  }

  /** The board with a piece lifted and put down elsewhere, or null if it does not fit there. */
  shifted(cell, shift) {
    const piece = this.pieceAt(cell);
    const targets = piece.map((each) => this.cellFrom(each, shift));
    const isFree = (target) => this.marks[target] === this.empty || piece.includes(target);
    if (!targets.every(isFree)) return null;
    return this.filled(piece, this.empty).filled(targets, this.marks[cell]);
  }

  /** The board after a piece slides by one cell, or null. In `multi` it pushes a run of tiles. */
  stepped(cell, way, metric) {
    const mark = this.marks[cell];
    const ahead = this.cellFrom(cell, WAYS[way]);
    if (mark === WALL || mark === this.empty || ahead === null) return null;
    if (this.rules === "cars") {
      const [first, second] = this.pieceAt(cell);
      if ((second === first + 1) !== "LR".includes(way)) return null;
    }
    const pushes = metric === "multi" && this.marks[ahead] !== this.empty;
    const cleared = pushes ? this.stepped(ahead, way, metric) : this;
    return cleared?.shifted(cell, WAYS[way]) ?? null;
  }

  /** The same as a move, with no name. */
  step(from, way, metric) {
    const board = this.stepped(from, way, metric);
    return board && { from, to: this.cellFrom(from, WAYS[way]), route: way, board };
  }

  /** Each legal move: its `name`, its piece's first cell `from` and `to`, `route` and `board`. */
  moves(metric) {
    const found = this.pieces().flatMap(([first]) => this.#movesOf(first, metric));
    const named = found.map((move) => ({ ...move, name: this.#nameOf(move) }));
    if (!this.hasOneBlank) return named;
    const order = ({ name }) => "UDLR".indexOf(name[0]) * this.marks.length + Number(name.slice(1));
    return named.sort((one, other) => order(one) - order(other));
  }

  /** The legal move that has this name, or undefined. */
  moveNamed(name, metric) {
    return this.moves(metric).find((move) => move.name === name);
  }

  // Breadth first, so each place gets the first of its shortest routes.
  #movesOf(from, metric) {
    const found = [{ from, to: from, route: "", board: this }];
    for (const move of found) {
      if (move.route && metric !== "piece") break;
      for (const way of Object.keys(WAYS)) {
        const to = this.cellFrom(move.to, WAYS[way]);
        if (found.some((earlier) => earlier.to === to)) continue;
        const board = move.board.stepped(move.to, way, metric);
        if (board) found.push({ from, to, route: move.route + way, board });
      }
    }
    return found.slice(1);
  }

  #nameOf({ from, route }) {
    if (this.hasOneBlank) {
      const stride = "LR".includes(route) ? 1 : this.cols;
      const length = Math.abs(from - this.marks.indexOf("0")) / stride;
      return OPPOSITE[route] + (length > 1 ? length : "");
    }
    const mark = this.marks[from];
    const holders = this.marks.filter((other) => other === mark).length;
    const isNamed = mark !== "?" && holders === this.pieceAt(from).length;
    const place = `r${Math.floor(from / this.cols) + 1}c${(from % this.cols) + 1}`;
    return `${isNamed ? mark : place}:${route}`;
  }
}
