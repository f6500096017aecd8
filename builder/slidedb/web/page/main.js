// Which control does what.

import { rewound } from "./game.js";
import { listenToKeys, listenToPointers } from "./gestures.js";
import { byId, setUpPanel } from "./panel.js";
import * as playing from "./playing.js";
import { amend, guarded, isLive, session, show } from "./session.js";
import * as setup from "./setup.js";

const clicks = {
  undo: setup.undo,
  restart: () => show(rewound(session.game, 0)),
  hint: playing.hint,
  play: playing.playOrPause,
  step: playing.step,
  fix: setup.fix,
  remove: setup.remove,
  design: setup.toggleDesigning,
  swap: setup.toggleSwapping,
  random: () => setup.deal({}),
  unreachable: () => setup.deal({ unreachable: true }),
  "enlarge-goal": () => byId("goal-dialog").showModal(),
  "goal-dialog": () => byId("goal-dialog").close(),
};
const changes = {
  puzzle: setup.pick,
  goal: () => setup.changePuzzle({ goal: byId("goal").value }),
  metric: () => setup.changePuzzle({ metric: byId("metric").value }),
  unaided: () => session.game && amend({ isUnaided: byId("unaided").checked }),
};
const forms = {
  "at-distance": () => setup.deal({ distance: byId("distance").valueAsNumber }),
  paste: setup.paste,
};

for (const [type, actions] of Object.entries({ click: clicks, change: changes, submit: forms })) {
  for (const [id, action] of Object.entries(actions)) {
    byId(id).addEventListener(type, (event) => {
      if (type === "submit") event.preventDefault();
      // The arrow keys are the board's again, once a list or a box has been used.
      if (event.target.matches("select, form")) byId("board").focus({ preventScroll: true });
      guarded(action)();
    });
  }
}
byId("pasted").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("paste").requestSubmit();
});

const whenLive = (action) => guarded((...values) => isLive() && action(...values));
for (const button of document.querySelectorAll("[data-shape]")) {
  button.addEventListener("click", () => whenLive(setup.add)(button));
}
listenToPointers({
  grab: playing.grab,
  drag: playing.showDrag,
  cancel: playing.endDrag,
  drop: guarded(playing.drop),
  tap: whenLive(playing.tap),
  choose: whenLive(playing.makeNamedMove),
});
listenToKeys({
  arrow: whenLive(playing.arrow),
  hint: whenLive(playing.hint),
  remove: whenLive(setup.remove),
  tap: whenLive(playing.tap),
  mark: whenLive(playing.selectByMark),
  focus: whenLive(playing.selectPiece),
});
setUpPanel();
window.addEventListener("popstate", guarded(setup.openAddress));
guarded(setup.openAddress)();
