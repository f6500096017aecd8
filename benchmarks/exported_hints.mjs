// The size of each module NAME.mjs in this folder, and the length of its solutions.

import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";

const BOARDS = 1000;

let state = 1;
Math.random = () => {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
};

console.log("| Module | kB | Mean moves on uniform boards | Optimal | ms to load | ms to solve |");
console.log("|---|--:|--:|---|--:|--:|");
for (const name of process.argv.slice(2)) {
  const file = `${name}.mjs`;
  const opened = performance.now();
  const { deal, solve, optimal } = await import(pathToFileURL(file));
  const loading = performance.now() - opened;
  const boards = Array.from({ length: BOARDS }, () => deal());
  const started = performance.now();
  const moves = boards.reduce((sum, cells) => sum + solve(cells).length, 0);
  const solving = (performance.now() - started) / BOARDS;
  const size = Math.round(statSync(file).size / 1000);
  const cells = [name, size, (moves / BOARDS).toFixed(1), optimal ? "Yes" : "No"];
  console.log(`| ${[...cells, loading.toFixed(0), solving.toFixed(2)].join(" | ")} |`);
}
