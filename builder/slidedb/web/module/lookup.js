// The states that reach a goal, by their keys, and each one's distance modulo 3. A move changes a
// distance by one at most, so that tells which neighbours are nearer.

import { remainderAt } from "./puzzle.js";

/** Each key is a path through a graph, a character to an edge. Its rank is its place among them. */
export class Lookup {
  #characters;
  #targets;
  #remainders;
  #firstEdges = [];
  #paths = []; // by node, how many lead on from it

  constructor({ characters, targets, remainders }) {
    this.#characters = characters.split(" ");
    this.#targets = targets;
    this.#remainders = remainders;
    // Edges lead to earlier nodes. Every path starts at the last, and ends at node 0.
    let edge = 0;
    for (const { length } of this.#characters) {
      this.#firstEdges.push(edge);
      let paths = length ? 0 : 1;
      for (const end = edge + length; edge < end; edge++) paths += this.#paths[targets[edge]];
      this.#paths.push(paths);
    }
    this.size = this.#paths.at(-1);
  }

  /** Null for a key that reaches no goal. The key is a list of characters. */
  rankOf(key) {
    let [node, rank] = [this.#paths.length - 1, 0];
    for (const character of key) {
      const turn = this.#characters[node].indexOf(character);
      if (turn < 0) return null;
      const first = this.#firstEdges[node];
      for (let edge = first; edge < first + turn; edge++) rank += this.#paths[this.#targets[edge]];
      node = this.#targets[first + turn];
    }
    return rank;
  }

  keyAt(rank) {
    const key = [];
    for (let [node, left] = [this.#paths.length - 1, rank]; node; ) {
      let edge = this.#firstEdges[node];
      while (left >= this.#paths[this.#targets[edge]]) left -= this.#paths[this.#targets[edge++]];
      key.push(this.#characters[node][edge - this.#firstEdges[node]]);
      node = this.#targets[edge];
    }
    return key;
  }

  remainder(rank) {
    return remainderAt(this.#remainders, rank);
  }

  /** The first of a state's moves that gets nearer. A goal has none. */
  nearer(key, moves, keyAfter) {
    const wanted = (this.remainder(this.rankOf(key)) + 2) % 3;
    return moves.find((move) => {
      const rank = this.rankOf(keyAfter(move));
      return rank !== null && this.remainder(rank) === wanted;
    });
  }
}
