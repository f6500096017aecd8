// The controls, words and figures around the board. Text is only ever set as text.

import { boardOf, boardsOf, isClassic, sizeOf } from "./game.js";
import { GOALS, METRICS, PUZZLES } from "./puzzles.js";
import { fixed } from "./source.js";
import { counted } from "./words.js";

export const byId = (id) => document.getElementById(id);

const OWN = "own"; // the value of a choice that came from a paste or a link
const offered = Object.values(PUZZLES).flat();

export function setUpPanel() {
  for (const [label, puzzles] of Object.entries(PUZZLES)) {
    const group = Object.assign(document.createElement("optgroup"), { label });
    group.append(...puzzles.map(({ name, size }) => new Option(name, size ?? name)));
    byId("puzzle").append(group);
  }
  byId("puzzle").append(Object.assign(new Option("", OWN), { hidden: true }));
  document.body.classList.toggle("exported", Boolean(fixed));
  for (const id of ["puzzle", "goal", "metric"]) byId(id).disabled = Boolean(fixed);
  if (fixed && !fixed.isOptimal) byId("deal-at").textContent = "Scramble by so many moves";
}

export function pickedPuzzle() {
  return offered.find(({ name, size }) => (size ?? name) === byId("puzzle").value);
}

/** A message brings the board into view, since it may come of a control far below. */
export function say(message, isError = false) {
  byId("message").textContent = message;
  byId("message").classList.toggle("error", isError);
  if (message) window.scrollTo(0, 0);
}

/** Sets the lists to the game's own puzzle. */
export function drawChoices(game) {
  const [start] = boardsOf(game);
  const [classic, size] = [isClassic(game), sizeOf(game)];
  const known = offered.find((puzzle) => (classic ? puzzle.size === size : puzzle.board === start));
  const label = size.replace("x", "×");
  byId("puzzle").lastChild.text = classic ? label : `${label} ${game.rules}`;
  byId("puzzle").value = known?.rules === game.rules ? (known.size ?? known.name) : OWN;

  const isNamed = classic && Object.hasOwn(GOALS, game.goal);
  const goals = { ...(classic ? GOALS : {}), ...(isNamed ? {} : { [OWN]: "as shown" }) };
  fill("goal", goals, isNamed ? game.goal : OWN);
  const isSingle = game.rules === "tiles" && !boardOf(game).hasOneBlank;
  fill("metric", isSingle ? { single: METRICS.tiles.single } : METRICS[game.rules], game.metric);
  byId("unaided").checked = game.isUnaided;
  document.body.dataset.rules = game.rules;
  document.body.classList.toggle("classic", classic);
}

// A list that is open must not be rebuilt under the player's hand.
function fill(id, choices, value) {
  const select = byId(id);
  const held = [...select.options].map((option) => [option.value, option.text]);
  if (String(held) !== String(Object.entries(choices))) {
    select.replaceChildren(...Object.entries(choices).map(([key, text]) => new Option(text, key)));
  }
  select.value = value;
}

/** The two islands and the histogram. `space` and `position` are null until they are known. */
export function drawSpace(game, space, position) {
  const layers = space?.layers;
  const island = position && (position.reachable ? "solvable" : "unreachable");
  document.body.dataset.island = island ?? "";
  const counts = [layers?.reduce((sum, states) => sum + states, 0), space?.unreachable];
  const [solvable, lost] = isClassic(game)
    ? Array(2).fill(halfOfAll(boardOf(game).marks.length))
    : counts.map((count) => (Number.isInteger(count) ? counted(count, "board") : ""));
  byId("solvable-count").textContent = solvable;
  byId("lost-count").textContent = lost;
  byId("histogram").hidden = !layers?.length;
  if (layers?.length) drawHistogram(layers, game.isUnaided ? null : (position?.distance ?? null));
}

function halfOfAll(cells) {
  let half = 1n;
  for (let factor = 3n; factor <= cells; factor++) half *= factor;
  if (half < 10n ** 10n) return counted(Number(half), "board");
  return `over 10^${String(half).length - 1} boards`;
}

function drawHistogram(layers, distance) {
  const tallest = Math.max(...layers);
  const bars = layers.map((states, at) => {
    const bar = document.createElement("span");
    bar.style.setProperty("--share", states / tallest);
    bar.title = `${states.toLocaleString("en")} at distance ${at}`;
    if (at === distance) bar.dataset.here = at;
    return bar;
  });
  byId("bars").replaceChildren(...bars);
  byId("bars").classList.toggle("crowded", layers.length > 60);
  const here = distance === null ? "" : ` At ${distance}: ${counted(layers[distance], "board")}.`;
  byId("bars-caption").textContent =
    `Solvable boards by distance, from 0 to ${layers.length - 1}.${here}`;
}
