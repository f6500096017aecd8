// The position lives in the address, and the whole game in the history's state.

// Safari refuses a 101st write within 30 seconds, and Firefox has a limit too.
const WRITES_AT_ONCE = 30;
const MILLISECONDS_PER_WRITE = 500;

let allowance = WRITES_AT_ONCE;
let owed = null; // the latest write that has had to wait

/** The `game` that this entry holds, or else what the link `asks` for. */
export function readAddress() {
  owed = null;
  const given = new URLSearchParams(location.hash.slice(1) || location.search);
  const names = ["board", "size", "goal", "metric", "rules"];
  const asks = Object.fromEntries(names.map((name) => [name, given.get(name) ?? ""]));
  return { game: history.state?.game, asks };
}

export function writeAddress(game, isNewEntry) {
  owed = { game, isNewEntry: isNewEntry || owed?.isNewEntry };
  writeOwed();
}

function writeOwed() {
  if (!owed || !allowance) return;
  const { game, isNewEntry } = owed;
  owed = null;
  history[isNewEntry ? "pushState" : "replaceState"]({ game }, "", linkTo(game));
  if (allowance-- === WRITES_AT_ONCE) setTimeout(earnWrite, MILLISECONDS_PER_WRITE);
}

function earnWrite() {
  if (++allowance < WRITES_AT_ONCE) setTimeout(earnWrite, MILLISECONDS_PER_WRITE);
  writeOwed();
}

function linkTo({ board, goal, metric, rules }) {
  const spell = (text) => encodeURI(text.replaceAll(" ", ",")).replaceAll("#", "%23");
  const link = `#board=${spell(board)}&goal=${spell(goal)}&metric=${metric}`;
  return rules === "tiles" ? link : `${link}&rules=${rules}`;
}
