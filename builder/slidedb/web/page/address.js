// The position lives in the address, and the moves that led to it in the history's state.

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1) || location.search);
  const [board, size] = [given.get("board"), given.get("size") ?? ""];
  const [goal, metric] = [given.get("goal") || "last", given.get("metric") || "single"];
  return { board, size, goal, metric, earlier: history.state?.earlier ?? [] };
}

export function writeAddress({ board, goal, metric, earlier }, isNewEntry) {
  const spell = (text) => encodeURI(text.replaceAll(" ", ","));
  const address = `#board=${spell(board)}&goal=${spell(goal)}&metric=${metric}`;
  history[isNewEntry ? "pushState" : "replaceState"]({ earlier }, "", address);
}
