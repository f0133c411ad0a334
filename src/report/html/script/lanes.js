// Draws the part of the timeline that is in view.

const HOUR = 3600e3;
const DAY = 24 * HOUR;
const TICK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800].map((seconds) => seconds * 1e3),
  ...[1, 3, 6, 12].map((hours) => hours * HOUR),
];
const TICK_PIXELS = 90;
const ROW_PIXELS = { least: 5, labelled: 18 };
const CHARACTER_PIXELS = 6.6;

/** A browser slows down with the number of bars, and a lane has no room for more. */
const OPERATION_BARS = 300;
const COLUMNS = 120;

/** From the top. */
const LANES = {
  "Critical path": { pixels: 18, isOneRow: true },
  Nodes: { pixels: 108, labelsBeside: true },
  Pods: { pixels: 108, labelsBeside: true },
  Boots: { pixels: 108, labelsBeside: true },
  Stalls: { pixels: 18 },
  Requests: { pixels: 170 },
  etcd: { pixels: 90 },
  "etcd events": { pixels: 72, labelsBeside: true },
  Events: { pixels: 108, labelsBeside: true },
  Milestones: { pixels: 108, labelsBeside: true },
};

/** `view` has `from`, `to` and its width in `pixels`. Returns each bar's mark. */
function drawLanes(container, { data, items, drawn, selected }, view) {
  const isVisible = (mark) => mark.length * view.pixels >= view.to - view.from;
  const slowest = drawn.slice(0, OPERATION_BARS);
  if (selected?.kind === "operation" && !slowest.includes(selected)) slowest.push(selected);
  const marks = [...items.marks, ...slowest.flatMap(operationMarks)].filter((mark) => mark.lane && overlaps(mark, view));
  // A lane stays while it is empty, so that the others do not jump.
  const titles = Object.keys(LANES).filter((title) => items.lanes.has(title));

  const backdrop = element("div", "backdrop", ...ticks(data, view));
  for (const stall of marks.filter((mark) => mark.kind === "stall" && isVisible(mark))) {
    backdrop.append(bar("band", stall.start, stall.length, view.from, view.to));
  }
  const owners = new Map();
  const tracks = titles.map((title) => [title, track(LANES[title], marks.filter((mark) => mark.lane === title), view, owners)]);
  if (data.left_out.length > 0) tracks.unshift(["Left out", activity(data.left_out, view)]);
  const isCut = drawn.length > OPERATION_BARS;
  if (isCut) tracks.unshift(["All", activity(buckets(drawn, view), view)]);
  const note = `Bars are drawn for the slowest ${OPERATION_BARS} of the ${drawn.length} operations in view. Zoom in for the others.`;
  container.replaceChildren(
    backdrop,
    ...tracks.map(([title, bars]) => element("div", "lane", element("span", "title", title), bars)),
    ...(isCut ? [element("p", "note", note)] : []),
  );
  return owners;
}

/** An etcd record that was joined to a request is drawn in etcd's lane, and selects that request. */
function operationMarks(operation) {
  const joined = operation.whole?.spans.filter((span) => span.join && span.etcd) ?? [];
  return [operation, ...joined].map((span) => ({
    lane: span.etcd ? "etcd" : "Requests",
    name: span.name,
    start: operation.start + (span.offset ?? 0),
    length: span.length,
    look: `request ${spanLook(span)}`,
    operation,
  }));
}

/** The start, length and number of operations of each column. */
function buckets(operations, { from, to }) {
  const width = (to - from) / COLUMNS;
  const numbers = new Array(COLUMNS + 1).fill(0);
  for (const { start } of operations) if (start >= from) numbers[Math.floor((start - from) / width)]++;
  return numbers.map((number, index) => [from + index * width, width, number]).filter(([, , number]) => number > 0);
}

function track(lane, marks, view, owners) {
  const scale = view.pixels / (view.to - view.from);
  const mostRows = Math.floor(lane.pixels / (lane.labelsBeside ? ROW_PIXELS.labelled : ROW_PIXELS.least));
  const placed = pack(marks, lane.isOneRow ? 1 : mostRows, (mark) => {
    const left = Math.max(0, (mark.start - view.from) * scale);
    const right = Math.min(view.pixels, (mark.start + mark.length - view.from) * scale);
    const label = mark.name.length * CHARACTER_PIXELS + 14;
    if (lane.isOneRow) return { left, right: right - 0.01 };
    if (!lane.labelsBeside || right - left > label) return { left, right: Math.max(right, left + 2) };
    if (right + label < view.pixels) return { left, right: right + label, side: "after" };
    if (left > label) return { left: left - label, right: right + 6, side: "before" };
    // With no room for the whole name, it is cut to the widest of the three places.
    const [before, after] = [left, view.pixels - right];
    if (right - left >= Math.max(before, after)) return { left, right: right + 6 };
    if (after > before) return { left, right: view.pixels, side: "after", room: after };
    return { left: 0, right: right + 6, side: "before", room: before };
  });
  const rows = placed.reduce((most, { row }) => Math.max(most, row + 1), 1);
  const height = Math.min(ROW_PIXELS.labelled, Math.floor(lane.pixels / rows));
  const node = element("div", "track");
  node.style.height = `${rows * height}px`;
  const taken = new Set();
  for (const { mark, row, side, left, right, room, isCrowded } of placed) {
    // A bar that another hides is not worth its element.
    const spot = `${row} ${Math.round(left / 2)} ${Math.round(right / 2)} ${mark.look}`;
    if (taken.has(spot) && !mark.operation) continue;
    taken.add(spot);
    const drawn = bar(mark.look, mark.start, mark.length, view.from, view.to);
    drawn.style.top = `${row * height}px`;
    drawn.style.height = `${height - (height > 8 ? 2 : 1)}px`;
    const text = [mark.name, figure(mark)].filter(Boolean).join(", ");
    drawn.title = [text, mark.operation?.client, mark.operation?.target].filter(Boolean).join("\n");
    const fits = (label) => label.length * CHARACTER_PIXELS + 8 <= right - left;
    // A name that is cut short still says more than a duration alone.
    const isNamed = lane.labelsBeside && right - left > 4 * CHARACTER_PIXELS;
    const label = side ? mark.name : [text, mark.name].find(fits) ?? (isNamed ? mark.name : [duration(mark.length)].find(fits));
    if (label && height === ROW_PIXELS.labelled && !isCrowded) drawn.append(element("span", side ?? "inside", label));
    if (room && drawn.firstChild) drawn.firstChild.style.maxWidth = `${room}px`;
    owners.set(drawn, mark);
    node.append(drawn);
  }
  return node;
}

/** Gives each mark the first row with room. Once all rows are taken, marks overlap and lose their labels. */
function pack(marks, mostRows, extent) {
  const [ends, latest] = [[], []];
  const placed = marks.map((mark) => ({ mark, ...extent(mark) })).sort((a, b) => a.left - b.left);
  for (const place of placed) {
    place.row = ends.findIndex((end) => end <= place.left);
    if (place.row < 0) {
      place.isCrowded = ends.length === mostRows;
      place.row = place.isCrowded ? ends.indexOf(Math.min(...ends)) : ends.length;
      if (place.isCrowded) latest[place.row].isCrowded = true;
    }
    latest[place.row] = place;
    ends[place.row] = Math.max(ends[place.row] ?? 0, place.right);
  }
  return placed;
}

function activity(buckets, view) {
  const shown = buckets.filter(([start, length]) => start <= view.to && start + length >= view.from);
  const most = Math.max(...shown.map(([, , number]) => number));
  const columns = shown.map(([start, length, number]) => {
    const column = bar("column", start, length, view.from, view.to);
    column.style.height = `${(100 * number) / most}%`;
    column.title = `${count(number, "slow operation")} began within ${duration(length)}`;
    return column;
  });
  return element("div", "track activity", ...columns);
}

/** Seconds from the origin, or the clock where the log is long. */
function ticks(data, view) {
  const least = ((view.to - view.from) * TICK_PIXELS) / view.pixels;
  const step = TICK_STEPS.find((step) => step >= least) ?? Math.ceil(least / DAY) * DAY;
  const usesClock = data.end - data.start > HOUR;
  const origin = usesClock ? 0 : data.origin;
  const [first, last] = step >= DAY ? [0, 10] : step >= HOUR ? [5, 16] : [11, step >= 1e3 ? 19 : 23];
  const nodes = [];
  for (let index = Math.ceil((view.from - origin) / step); origin + index * step < view.to; index++) {
    const time = origin + index * step;
    const tick = bar("tick", time, step, view.from, view.to);
    if ((view.to - time) / least > 0.7) {
      tick.append(usesClock ? clock(time).slice(first, last) : `${sign(index)}${Math.abs(index * step) / 1e3} s`);
    }
    nodes.push(tick);
  }
  return nodes;
}
