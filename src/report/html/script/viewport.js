// Which stretch of the log is in view, and the gestures that change it.

const NARROWEST_MS = 10;
const DRAG_PIXELS = 5;

class Viewport {
  /** `onChange` is given the `from` and `to` of the next view, and the gesture if it may go on. */
  constructor(start, end, onChange) {
    this.start = this.from = start;
    this.end = this.to = Math.max(end, start + NARROWEST_MS);
    this.onChange = onChange;
  }

  get length() {
    return this.to - this.from;
  }

  get isWhole() {
    return this.from === this.start && this.to === this.end;
  }

  /** Takes up the times of a view. One that is missing or unreadable is that end of the log. */
  place(view) {
    const from = Math.min(Math.max(Date.parse(view.from) || this.start, this.start), this.end - NARROWEST_MS);
    this.from = Math.max(from, this.start);
    this.to = Math.min(Math.max(Date.parse(view.to) || this.end, from + NARROWEST_MS), this.end);
  }

  /** A stretch, moved to lie within the log, as a view holds it. */
  range(from, length) {
    const shown = Math.max(length, NARROWEST_MS);
    if (shown >= this.end - this.start - 2) return { from: "", to: "" };
    const first = Math.max(this.start, Math.min(from, this.end - shown));
    return { from: new Date(Math.floor(first)).toISOString(), to: new Date(Math.round(first + shown)).toISOString() };
  }

  /** A span with room on either side. */
  around({ start, length }) {
    const margin = length > 0 ? Math.max(length / 4, 50) : 2000;
    return this.range(start - margin, length + 2 * margin);
  }

  show(from, length, gesture) {
    this.onChange(this.range(from, length), gesture);
  }

  /** `anchor` is the share of the width that stays in place. */
  zoom(factor, anchor = 0.5, gesture) {
    const length = Math.max(this.length * factor, NARROWEST_MS);
    this.show(this.from + anchor * (this.length - length), length, gesture);
  }

  pan(share) {
    this.show(this.from + share * this.length, this.length, "panning");
  }

  move(how) {
    const moves = {
      in: () => this.zoom(0.5),
      out: () => this.zoom(2),
      earlier: () => this.pan(-0.25),
      later: () => this.pan(0.25),
    };
    moves[how]();
  }

  /** A drag zooms to what it covers. The plain wheel is left to scroll the page. */
  listen(container, onClick) {
    const backdrop = () => container.querySelector(".backdrop");
    const share = (event) => {
      const box = backdrop().getBoundingClientRect();
      return Math.min(1, Math.max(0, (event.clientX - box.left) / box.width));
    };
    let press = null;
    const isDrag = (event) => Math.abs(event.clientX - press.clientX) >= DRAG_PIXELS;
    const covered = (event) => [Math.min(share(press), share(event)), Math.abs(share(event) - share(press))];
    const release = () => {
      press = null;
      container.querySelector(".brush")?.remove();
    };

    container.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      press = { clientX: event.clientX, target: event.target };
      container.setPointerCapture(event.pointerId);
    });
    container.addEventListener("pointermove", (event) => {
      if (!press || !isDrag(event)) return;
      container.querySelector(".brush")?.remove();
      backdrop().append(bar("brush", ...covered(event), 0, 1));
    });
    container.addEventListener("pointerup", (event) => {
      if (!press) return;
      const [left, width] = covered(event);
      if (!isDrag(event)) onClick(press.target);
      else if (width > 0) this.show(this.from + left * this.length, width * this.length);
      release();
    });
    container.addEventListener("pointercancel", release);
    container.addEventListener(
      "wheel",
      (event) => {
        if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(event.deltaY / 200), share(event), "wheel");
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / container.clientWidth);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
  }
}

/** Objects tell of moments a little outside the log. A pod that was created weeks ago must not stretch it. */
const NEARBY_MS = 600e3;

/** The log, or the window of `--since` and `--until` and the operations that reach beyond it. */
function keptRange({ start, end, filter }, { operations, marks }) {
  const isNearby = (mark) => mark.lane && mark.start > start - NEARBY_MS && mark.start + mark.length < end + NEARBY_MS;
  for (const mark of marks.filter(isNearby)) [start, end] = [Math.min(start, mark.start), Math.max(end, mark.start + mark.length)];
  let [from, to] = [Date.parse(filter?.start) || start, Date.parse(filter?.end) || end];
  if (from > end || to < start) return [start, end];
  for (const item of filter ? operations : []) [from, to] = [Math.min(from, item.start), Math.max(to, item.start + item.length)];
  return [Math.max(from, start), Math.min(to, end)];
}
