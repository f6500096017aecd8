// What the source has said of one game. A new game has new facts, so none outlives its board.

import * as source from "./source.js";

export class Facts {
  goal = null; // the printed board
  space = null; // the `layers` of boards by distance, and how many are `unreachable`
  #game;
  #positions = new Map();
  #distances = new Map(); // also of boards that are known only as a step from another
  #spaceAsked = null;
  #requests = new AbortController();

  constructor(game) {
    this.#game = game;
  }

  /** Gives up the requests that belong to the whole game. */
  drop() {
    this.#requests.abort();
  }

  learn(position) {
    this.goal = position.goal_board;
    this.#positions.set(position.board, position);
    for (const { board, distance } of [position, ...position.moves]) {
      if (distance !== null) this.learnDistance(board, distance);
    }
  }

  learnDistance(board, distance) {
    this.#distances.set(board, distance);
  }

  /** Null unless it is proven. */
  distance(board) {
    return this.#distances.get(board) ?? null;
  }

  /** As much of a position as needs no request, or null. */
  known(board) {
    const [position, distance] = [this.#positions.get(board), this.distance(board)];
    return distance === null ? (position ?? null) : { ...position, reachable: true, distance };
  }

  /** A board that was not proven is asked again, since the path from it may have improved. */
  async position(board, signal) {
    const held = this.#positions.get(board);
    if (!held || (held.reachable && held.distance === null)) {
      this.learn(await source.explore({ ...this.#game, board }, signal));
    }
    return this.known(board);
  }

  async findSpace() {
    this.#spaceAsked ??= source.space(this.#game, this.#requests.signal);
    try {
      this.space = await this.#spaceAsked;
    } catch {
      this.#spaceAsked = null; // the game goes on without it
    }
  }

  /** The number of the first move that got no nearer, or null if none did or it is not proven. */
  async firstWasted(boards, signal) {
    const distanceAt = async (at) =>
      this.distance(boards[at]) ?? (await this.position(boards[at], signal)).distance;
    let [onTrack, astray] = [0, boards.length - 1];
    if (this.distance(boards[astray]) === null) return null;
    const par = await distanceAt(0);
    if (par === null || (await distanceAt(astray)) + astray === par) return null;
    // A wasted move is never made up for, so halving finds it.
    while (astray - onTrack > 1) {
      const middle = (onTrack + astray) >> 1;
      const distance = await distanceAt(middle);
      if (distance === null) return null;
      if (distance + middle === par) onTrack = middle;
      else astray = middle;
    }
    return astray;
  }
}
