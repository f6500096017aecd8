// Boards as the page holds them: printed, as in "1 2 3/4 5 6/7 8 0".

const STEPS = { U: [-1, 0], D: [1, 0], L: [0, -1], R: [0, 1] };

export function cellsOf(board) {
  return board.split(/[ /]/).map(Number);
}

export function shapeOf(board) {
  const rows = board.split("/").length;
  return { rows, cols: cellsOf(board).length / rows };
}

export function sizeOf(board) {
  const { rows, cols } = shapeOf(board);
  return `${rows}x${cols}`;
}

export function printed(cells, cols) {
  return cells.map((tile, at) => (at ? (at % cols ? " " : "/") : "") + tile).join("");
}

/** The board after a move of the blank such as "U" or "R2", or null if there is no room. */
export function moved(board, move) {
  const [cells, { rows, cols }] = [cellsOf(board), shapeOf(board)];
  const [down, right] = STEPS[move[0]];
  let blank = cells.indexOf(0);
  for (let left = Number(move.slice(1) || 1); left > 0; left--) {
    const [row, col] = [Math.floor(blank / cols) + down, (blank % cols) + right];
    if (row < 0 || row >= rows || col < 0 || col >= cols) return null;
    cells[blank] = cells[row * cols + col];
    blank = row * cols + col;
  }
  cells[blank] = 0;
  return printed(cells, cols);
}

/** Each legal move, with the farthest tile that it slides and the board that it leads to. */
export function legalMoves(board, metric) {
  const [cells, found] = [cellsOf(board), []];
  for (const way of Object.keys(STEPS)) {
    for (let length = 1; length === 1 || metric === "multi"; length++) {
      const move = way + (length > 1 ? length : "");
      const after = moved(board, move);
      if (!after) break;
      found.push({ move, tile: cells[cellsOf(after).indexOf(0)], board: after });
    }
  }
  return found;
}

export function swapped(board, one, other) {
  const cells = cellsOf(board).map((tile) => (tile === one ? other : tile === other ? one : tile));
  return printed(cells, shapeOf(board).cols);
}

/** The way that the tiles go, which is against the blank. */
export function tileWay(move) {
  return { U: "down", D: "up", L: "right", R: "left" }[move[0]];
}
