// Ties the timeline, the tables, the list and the selection of one cluster to its view.
// Every action changes the view, and everything is drawn from the view alone.

/** With more operations than this, the timeline and the tables wait for a pause in the typing. */
const MANY_OPERATIONS = 10_000;
const TYPING_PAUSE_MS = 150;

class Explorer {
  /** The mark of each bar. */
  bars = new Map();

  constructor(article, data, items, address) {
    Object.assign(this, { article, data, items, address });
    this.find = (selector) => article.querySelector(selector);
    this.all = (selector) => [...article.querySelectorAll(selector)];
    this.timeline = this.find(".timeline");
    this.detail = this.find(".detail");
    this.search = this.find(".search");
    this.viewport = new Viewport(...keptRange(data, items), (range, gesture) => this.change({ ...range, stall: "" }, gesture));
    this.whole = data.filter ? "all that was kept" : "the whole log";
    if (data.filter) this.find(".reset").textContent = "All kept";
    this.list = new List(this.find(".list"), (time) => this.offset(time), (item, byKey) => this.choose(item, byKey));
    this.find(".jumps").append(...jumpButtons(this));
    for (const part of this.all(".scripted")) part.hidden = false;
    for (const control of this.all("button")) control.disabled = false;
    this.listen();
    this.followAddress();
  }

  listen() {
    const onClick = (selector, act) => {
      for (const control of this.all(selector)) control.addEventListener("click", () => act(control));
    };
    onClick("[data-move]", (control) => this.viewport.move(control.dataset.move));
    onClick(".reset", () => this.clear());
    onClick("[data-mark]", (control) => this.zoomTo(this.items.get(control.dataset.mark)));
    this.viewport.listen(this.timeline, (target) => {
      const mark = this.bars.get(target.closest(".bar"));
      if (mark?.operation) this.choose(mark.operation, false);
      else if (mark) this.zoomTo(mark);
    });
    this.search.addEventListener("input", () => this.change({ q: this.search.value }, "typing"));
    addEventListener("resize", () => this.drawTimeline());
    for (const cite of this.all("[data-line]")) {
      const { line, open } = cite.dataset;
      if (!this.items.quotes.has(line) && !this.items.get(`line:${line}`)?.whole) continue;
      cite.replaceChildren(button("", () => this.openLine(line, open), cite.textContent));
    }
  }

  followAddress() {
    this.view = this.address.read();
    this.narrow();
    this.draw();
  }

  /** The selection follows: what is no longer in view does not stay open. */
  change(parts, gesture) {
    this.view = { ...this.view, ...parts };
    this.narrow();
    if (!("open" in parts) && !this.isInView(this.items.get(this.view.open))) this.view.open = "";
    if (gesture === "typing") this.drawTyped();
    else this.draw();
this.address.write(this.view, gesture);
  }

  /** Works out what the view holds. */
  narrow() {
    const { view, items, viewport } = this;
    const narrowing = JSON.stringify({ ...view, open: "" });
    if (narrowing === this.narrowing) return;
    this.narrowing = narrowing;
    viewport.place(view);
    this.stall = items.stalls.find((stall) => stall.line === view.stall);
    const isInScope = (item) => (this.stall ? item.stall === this.stall.stall : overlaps(item, viewport));
    const found = search(items.operations, view.q);
    const marks = searchMarks(items.marks, view.q);
    /** The search's matches anywhere in the log. */
    this.matches = marks.length + found.length;
    /** Before the filters, so that a table still offers the rows that are not chosen. */
    this.scoped = viewport.isWhole && !this.stall ? found : found.filter(isInScope);
    this.counted = filtered(this.scoped, view);
    this.drawn = this.stall ? filtered(found, view).filter((item) => overlaps(item, viewport)) : this.counted;
    this.shown = filtered(marks, view).filter((mark) => overlaps(mark, viewport)).concat(this.counted);
  }

  isInView(item) {
    if (item?.kind === "operation" || this.view.q) return this.shown.includes(item);
    return Boolean(item) && overlaps(item, this.viewport) && filtered([item], this.view).length > 0;
  }

  // Actions

  clear() {
    this.search.blur();
    this.change(WHOLE_LOG);
  }

  toggle(field, name) {
    this.change({ [field]: this.view[field] === name ? "" : name });
  }

  /** A stall becomes what is counted. Anything else is opened. */
  zoomTo(item) {
    if (!item) return;
    const range = this.viewport.around(item);
    if (item.kind === "stall") this.change({ ...WHOLE_LOG, ...range, stall: item.line });
    else this.change({ ...range, stall: "", open: item.id });
    this.reveal(this.timeline, ".explorer");
  }

  /** From the keyboard, go on into the item rather than stay in the list. */
  choose(item, byKey, gesture) {
    this.change({ ...(this.isInView(item) ? {} : { stall: "" }), open: item.id }, gesture);
    if (byKey) return this.reveal(this.detail);
    for (const part of [".tree, figure", "h3"]) this.detail.querySelector(part)?.scrollIntoView({ block: "nearest" });
  }

  /** `open` names the item, where several cite the line. */
  openLine(line, open = `line:${line}`) {
    this.change({ ...(this.isInView(this.items.get(open)) ? {} : WHOLE_LOG), open });
    this.reveal(this.detail);
  }

  startSearch() {
    this.reveal(this.search);
    this.search.select();
  }

  finishSearch() {
    if (this.shown.length === 0) this.widen();
    if (this.selected) this.choose(this.selected, true);
  }

  widen() {
    this.change({ ...WHOLE_LOG, q: this.view.q });
  }

  stepStall(direction) {
    const { stalls } = this.items;
    const at = stalls.indexOf(this.stall);
    this.zoomTo(stalls.at(at < 0 ? 0 : (at + direction) % stalls.length));
  }

  stepList(direction) {
    const next = this.shown[this.shown.indexOf(this.selected) + direction];
    if (next) this.choose(next, false, "stepping");
  }

  stepInTime(direction) {
    const ordered = this.counted.toSorted((a, b) => a.start - b.start);
    const at = ordered.indexOf(this.selected);
    const next = at < 0 ? ordered[0] : ordered[at + direction];
    if (next) this.change({ open: next.id }, "stepping");
  }

  reveal(focus, part) {
    focus.focus({ preventScroll: true });
    (part ? this.find(part) : focus).scrollIntoView();
  }

  /** Scrolls to what the address speaks of, and says whether it speaks of this cluster. */
  revealView() {
    const isSet = Object.values(this.view).some(Boolean);
    if (this.view.open && this.selected) this.reveal(this.detail);
    else if (this.view.open || this.view.q) this.find(".finder").scrollIntoView();
    else if (isSet) this.reveal(this.timeline, ".explorer");
    return isSet;
  }

  // Drawing

  drawTyped() {
    // The timeline above changes its height, which must not move the box that is being typed in.
    const steadily = (draw) => {
      const top = () => this.search.getBoundingClientRect().top;
      const before = top();
      draw();
      scrollBy(0, top() - before);
    };
    if (this.items.operations.length <= MANY_OPERATIONS) return steadily(() => this.draw());
    this.drawMatches();
    clearTimeout(this.pause);
    this.timeline.ariaBusy = "true";
    this.pause = setTimeout(() => steadily(() => this.drawOverview()), TYPING_PAUSE_MS);
  }

  draw() {
    this.drawMatches();
    this.drawOverview();
  }

  drawMatches() {
    const { view, items } = this;
    this.selected = view.open ? items.get(view.open) : this.shown[0];
    if (this.search.value !== view.q) this.search.value = view.q;
    if (this.list.items !== this.shown) this.list.draw(this.shown);
    const marks = this.shown.length - this.counted.length;
    const all = count(items.operations.length, this.data.left_out.length > 0 ? "kept operation" : "operation");
    const others = marks > 0 ? `, and ${count(marks, "other match", "other matches")}` : "";
    const tally = `${this.counted.length} of ${all}, slowest first${others}`;
    if (this.find(".tally").textContent !== tally) this.find(".tally").textContent = tally;
    const line = view.open.startsWith("line:") ? view.open.slice("line:".length) : null;
    const context = { quotes: items.quotes, filter: this.data.filter, line, onZoom: (item) => this.zoomTo(item) };
    this.detail.replaceChildren(...(this.selected ? describe(this.selected, context) : []));
    this.find(".remarks").replaceChildren(...this.remarks());
    this.list.mark(this.selected);
  }

  drawOverview() {
    clearTimeout(this.pause);
    this.timeline.ariaBusy = null;
    const isNew = this.overviewed !== this.shown;
    this.overviewed = this.shown;
    if (isNew) this.drawCounts();
    const isDrawn = [...this.bars.values()].some((mark) => (mark.operation ?? mark) === this.selected);
    if (isNew || !isDrawn) this.drawTimeline();
    else this.markSelection();
  }

  drawTimeline() {
    const { from, to } = this.viewport;
    const pixels = Math.max(this.timeline.clientWidth - parseFloat(getComputedStyle(this.timeline).paddingLeft), 1);
    this.bars = drawLanes(this.timeline, this, { from, to, pixels });
    this.markSelection();
  }

  markSelection() {
    for (const [node, mark] of this.bars) node.classList.toggle("selected", (mark.operation ?? mark) === this.selected);
  }

  drawCounts() {
    const { view, viewport, data } = this;
    this.find(".range").textContent = `${duration(viewport.length)} from ${clock(viewport.from)} UTC`;
    const chip = ([key, text]) => {
      const remove = () => {
        this.change({ [key]: "" });
        this.timeline.focus();
      };
      return button("chip", remove, `${text} ×`);
    };
    const { stalls } = this.items;
    const stall = this.stall ? [["stall", `stall ${stalls.indexOf(this.stall) + 1} of ${stalls.length}`]] : [];
    this.find(".filters").replaceChildren(...[...stall, ...this.conditions()].map(chip));
    for (const table of this.all(".ranking")) {
      const { field } = table.dataset;
      const operations = filtered(this.scoped, view, FILTERS.filter((other) => other !== field));
      drawRanking(table, operations, view[field], (name) => this.toggle(field, name));
    }
    for (const table of this.all(".shares")) drawShares(table, this.counted, data.causes);
    const leftOut = this.leftOut();
    for (const scope of this.all(".scope")) scope.textContent = this.scope() + (leftOut ? ", without those left out" : "");
  }

  /** The key and the words of each part of the view that is not a time. */
  conditions() {
    const set = [...FILTERS, "q"].filter((key) => this.view[key].trim());
    return set.map((key) => [key, `${key === "q" ? "search" : key}: ${this.view[key]}`]);
  }

  /** `in the stall at +14.5 s, with client: kubelet` */
  scope() {
    const { stall, viewport } = this;
    const zoomed = viewport.isWhole ? `in ${this.whole}` : `in the ${duration(viewport.length)} from ${this.offset(viewport.from)}`;
    const conditions = this.conditions().map(([, text]) => text);
    const where = stall ? `in the stall at ${this.offset(stall.start)}` : zoomed;
    return conditions.length > 0 ? `${where}, with ${conditions.join(" and ")}` : where;
  }

  /** Whether the page lacks some operations of the time in view. */
  leftOut() {
    return this.data.left_out.some(([start, length]) => overlaps({ start, length }, this.viewport));
  }

  /** Why the list is empty or incomplete, and the way on. */
  remarks() {
    const { view, shown } = this;
    const say = (...words) => element("p", "left-out", ...words);
    const hidden = view.q.trim() ? this.matches - shown.length : 0;
    const isNarrowed = Object.values({ ...view, open: "" }).some(Boolean);
    const empty = isNarrowed
      ? say(`Nothing ${this.scope()}. `, button("more", () => this.clear(), `Show ${this.whole}`))
      : say(`There is no slow operation in ${this.whole}. The search still finds nodes, pods, boots and events.`);
    const elsewhere = `${count(hidden, "match", "matches")} outside this view.`;
    const flags = narrowingFlags(this.viewport.isWhole ? null : this.viewport, view.client, view.q, this.data.filter);
    return [
      view.open && !this.selected && say(`The address names ${view.open}, which is not on this page.`),
      view.stall && !this.stall && say(`The address names a stall at ${view.stall}, which is not on this page.`),
      shown.length === 0 && empty,
      hidden > 0 && say(`${elsewhere} `, button("more", () => this.widen(), `Search ${this.whole}`)),
      isNarrowed && this.leftOut() && say("Quicker operations are left out. To get them, run report again with ", flags),
    ].filter(Boolean);
  }

  /** From the start of the log, or by the clock where the log is long. */
  offset(time) {
    const { start, end } = this.data;
    return end - start > HOUR ? clock(time).slice(end - start > DAY ? 5 : 11, 19) : `+${duration(time - start)}`;
  }
}
