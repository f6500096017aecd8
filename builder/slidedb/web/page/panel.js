// The words and pictures beside the board. Text is only ever set as text.

import { cellsOf, shapeOf } from "./boards.js";

export const byId = (id) => document.getElementById(id);

const moves = (count) => `${count} move${count === 1 ? "" : "s"}`;

export function say(message) {
  byId("message").textContent = message;
}

export function drawStatus(position, showsValues) {
  const [headline, detail] = statusOf(position, showsValues);
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
  byId("fix").hidden = position?.reachable !== false;
  if (!position) return;
  document.body.dataset.island = position.reachable ? "solvable" : "unreachable";
  const goal = cellsOf(position.goal_board);
  byId("goal-board").style.setProperty("--cols", shapeOf(position.board).cols);
  byId("goal-board").replaceChildren(
    ...(goal.length > 36 ? [] : goal).map((tile) => element("span", tile || "")),
  );
  const half = goal.reduce((product, _, at) => product * BigInt(at + 1), 1n) / 2n;
  const amount =
    half < 10n ** 10n ? half.toLocaleString("en") : `over 10^${String(half).length - 1}`;
  for (const count of document.querySelectorAll(".count")) count.textContent = `${amount} boards`;
}

function statusOf(position, showsValues) {
  if (!position) return ["Thinking…", ""];
  if (!position.reachable) return ["This board cannot be solved", position.reason];
  if (position.distance === 0) return ["Solved", "This is the goal."];
  if (!showsValues) return ["Playing unaided", "Reach the goal to see your moves against par."];
  if (position.distance === null) {
    const bounds = `A quick search found ${moves(position.upper_bound)}. No path is shorter than ${position.lower_bound}.`;
    return [`At most ${moves(position.upper_bound)}: not proven`, bounds];
  }
  return [
    `${moves(position.distance)} from the goal`,
    "Each tile shows the distance that it leads to. ★ gets nearer.",
  ];
}

/** `positions` are those played through, the present one last. */
export function drawScore(positions, showsValues) {
  const [played, distances] = [positions.length - 1, positions.map((each) => each.distance)];
  const lines = [`You have made ${moves(played)}.`];
  if (distances[0] !== null && (showsValues || distances.at(-1) === 0)) {
    const wasted = distances.findIndex(
      (distance, at) => at && distance !== null && distance > distances[0] - at,
    );
    lines.push(`Par is ${distances[0]}.`);
    if (wasted > 0) lines.push(`Move ${wasted} was the first one wasted.`);
    else if (!distances.includes(null)) lines.push("None was wasted.");
  }
  byId("score").textContent = played ? lines.join(" ") : "";
}

export function drawHistogram(layers, distance) {
  byId("histogram").hidden = !layers;
  if (!layers) return;
  const tallest = Math.max(...layers);
  const bars = layers.map((states, at) => {
    const bar = element("span", "");
    bar.style.setProperty("--share", states / tallest);
    bar.title = `${states.toLocaleString("en")} at distance ${at}`;
    if (at === distance) bar.dataset.here = at;
    return bar;
  });
  byId("bars").replaceChildren(...bars);
  const here =
    distance === null
      ? ""
      : ` ${layers[distance].toLocaleString("en")} ${layers[distance] === 1 ? "is" : "are"} at yours.`;
  byId("bars-caption").textContent =
    `Solvable boards by distance, from 0 to ${layers.length - 1}.${here}`;
  byId("distance").max = layers.length - 1;
}

/** Shows the value in a list of choices, adding it if it came from an address or a paste. */
export function choose(id, value) {
  const select = byId(id);
  if (![...select.options].some((option) => option.value === value)) {
    select.add(new Option(value.includes("/") ? "custom" : value.replace("x", "×"), value));
  }
  select.value = value;
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}
