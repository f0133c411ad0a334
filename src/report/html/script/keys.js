// The keys. Those with a `label` are also buttons at the top of the page, where `isOffered`.

const PAGE_KEYS = [
  { key: "/", label: "Search", act: (explorer) => explorer.startSearch() },
  {
    key: "c",
    label: "The cause's line",
    isOffered: (explorer) => explorer.find(".cause cite") !== null,
    act: (explorer) => explorer.find(".cause cite button")?.click(),
  },
  {
    key: "s",
    label: "Stalls, longest first",
    isOffered: (explorer) => explorer.items.stalls.length > 0,
    act: (explorer) => explorer.stepStall(1),
  },
  { key: "S", act: (explorer) => explorer.stepStall(-1) },
  { key: "j", act: (explorer) => explorer.stepList(1) },
  { key: "k", act: (explorer) => explorer.stepList(-1) },
  { key: "Escape", act: (explorer) => explorer.clear() },
];

/** By the selector of the part that has the focus. */
const PART_KEYS = {
  ".timeline": {
    "+": (explorer) => explorer.viewport.move("in"),
    "=": (explorer) => explorer.viewport.move("in"),
    "-": (explorer) => explorer.viewport.move("out"),
    0: (explorer) => explorer.clear(),
    ArrowLeft: (explorer) => explorer.viewport.move("earlier"),
    ArrowRight: (explorer) => explorer.viewport.move("later"),
    ArrowUp: (explorer) => explorer.stepInTime(-1),
    ArrowDown: (explorer) => explorer.stepInTime(1),
  },
  ".list, .search": {
    ArrowUp: (explorer) => explorer.stepList(-1),
    ArrowDown: (explorer) => explorer.stepList(1),
  },
  ".search": { Enter: (explorer) => explorer.finishSearch() },
};

function jumpButtons(explorer) {
  const offered = PAGE_KEYS.filter(({ label, isOffered }) => label && (isOffered?.(explorer) ?? true));
  return offered.map(({ key, label, act }) => button("", () => act(explorer), label, " ", element("kbd", "", key)));
}

/** A key goes to the cluster in the middle of the window, unless the focus is in sight in another. */
function listenToKeys(explorers) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const { target, key } = event;
    const isInSight = ({ top, bottom }) => bottom > 0 && top < innerHeight;
    const explorer =
      explorers.find(({ article }) => article.contains(target) && isInSight(article.getBoundingClientRect())) ??
      explorers.findLast(({ article }) => article.getBoundingClientRect().top < innerHeight / 2) ??
      explorers[0];
    const ofPart = Object.entries(PART_KEYS).find(([part, keys]) => target.closest(part) && Object.hasOwn(keys, key));
    const isTyping = target.matches("input") && key !== "Escape";
    const act = ofPart?.[1][key] ?? (!isTyping && PAGE_KEYS.find((row) => row.key === key)?.act);
    if (!act) return;
    event.preventDefault();
    act(explorer);
  });
}
