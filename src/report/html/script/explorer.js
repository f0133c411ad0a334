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
    for (const label of this.all("[data-open], [data-line]")) {
      const { line, open = `line:${line}` } = label.dataset;
      if (line && !this.items.quotes.has(line) && !this.items.get(open)) continue;
      label.replaceChildren(button("", () => this.open(open), label.textContent));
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
    const query = new Query(view.q, items.folder);
    this.isSearch = query.words.length > 0;
    const found = query.among(items.operations);
    const others = this.isSearch ? query.among([...items.marks, ...items.lines]) : [];
    /** The search's matches anywhere in the log. */
    this.matches = others.length + found.length;
    /** Before the filters, so that a table still offers the rows that are not chosen. */
    this.scoped = viewport.isWhole && !this.stall ? found : found.filter(isInScope);
    this.counted = filtered(this.scoped, view);
    this.drawn = this.stall ? filtered(found, view).filter((item) => overlaps(item, viewport)) : this.counted;
    const near = others.filter((item) => this.admits(item));
    // What the timeline draws comes before the operations, and steps and sentences after them.
    // But whoever asks for a line wants that line, and not what rests on it.
    const isFirst = (item) => (item.line.toLowerCase() === query.words.join(" ") ? item.kind === "line" : item.lane);
    this.shown = this.isSearch ? query.ranked(near.filter(isFirst).concat(this.counted, near.filter((item) => !isFirst(item)))) : this.counted;
  }

  /** Whether the zoom and the filters leave a mark or a line. */
  admits(item) {
    return (this.viewport.isWhole || overlaps(item, this.viewport)) && filtered([item], this.view).length > 0;
  }

  isInView(item) {
    return item?.kind === "operation" || this.isSearch ? this.shown.includes(item) : Boolean(item) && this.admits(item);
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
    if (item.kind === "stall") this.change({ ...range, stall: item.line, open: "" });
    else this.change({ ...range, stall: "", open: item.id });
    this.reveal(this.timeline, ".explorer");
  }

  /** From the keyboard, go on into the item rather than stay in the list. */
  choose(item, byKey, gesture) {
    this.change({ ...(this.isInView(item) ? {} : { stall: "" }), open: item.id }, gesture);
    if (byKey) return this.reveal(this.detail);
    for (const part of [".tree, figure", "h3"]) this.detail.querySelector(part)?.scrollIntoView({ block: "nearest" });
  }

  open(open) {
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

  widen(q = this.view.q) {
    this.change({ ...WHOLE_LOG, q });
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

  /** Scrolls to what the address speaks of. */
  revealView() {
    if (this.view.open && this.selected) this.reveal(this.detail);
    else if (this.view.open || this.view.q) this.find(".finder").scrollIntoView();
    else if (Object.values(this.view).some(Boolean)) this.reveal(this.timeline, ".explorer");
    else this.article.scrollIntoView();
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
    const tally = this.tally();
    if (this.find(".tally").textContent !== tally) this.find(".tally").textContent = tally;
    const line = view.open.startsWith("line:") ? view.open.slice("line:".length) : null;
    this.detail.replaceChildren(...(this.selected ? describe(this.selected, line, this) : []));
    this.find(".remarks").replaceChildren(...this.remarks());
    this.list.mark(this.selected);
  }

  tally() {
    const { counted, shown, stall } = this;
    const others = shown.length > counted.length ? `, and ${count(shown.length - counted.length, "other match", "other matches")}` : "";
    const order = this.isSearch ? "exact matches first" : "slowest first";
    const all = count(this.items.operations.length, this.data.left_out.length > 0 ? "kept operation" : "operation");
    return `${stall ? caught(counted) : `${counted.length} of ${all}`}${others}, ${order}`;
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
    // A bar may have no room for its name, and a phone shows no tooltip.
    const named = this.view.open && this.selected?.lane ? [this.selected.name, figure(this.selected)] : [];
    this.find(".chosen").textContent = named.filter(Boolean).join(", ");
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
    const head = (table, operations, words) => {
      const without = [operations.some((item) => item.isLongRunning) && "health checks and streams", this.leftOut() && "those left out"];
      const except = without.filter(Boolean).map((what) => `, without ${what}`);
      table.closest("section").querySelector(".scope").textContent = words + except.join("");
    };
    for (const table of this.all(".ranking")) {
      const { field } = table.dataset;
      const fields = FILTERS.filter((other) => other !== field);
      const operations = filtered(this.scoped, view, fields);
      drawRanking(table, operations, view[field], (name) => this.toggle(field, name));
      head(table, operations, this.scope(fields));
    }
    for (const table of this.all(".shares")) {
      const isOfEtcd = drawShares(table, this.counted, data.causes);
      head(table, this.counted, this.scope() + (isOfEtcd ? ", of etcd's operations" : ""));
    }
  }

  /** The key and the words of each part of the view that is not a time. */
  conditions(fields = FILTERS) {
    const set = [...fields, "q"].filter((key) => this.view[key].trim());
    return set.map((key) => [key, `${key === "q" ? "search" : key}: ${this.view[key]}`]);
  }

  /** `in the stall at +14.5 s, with client: kubelet` */
  scope(fields) {
    const { stall, viewport } = this;
    const zoomed = viewport.isWhole ? `in ${this.whole}` : `in the ${duration(viewport.length)} from ${this.offset(viewport.from)}`;
    const conditions = this.conditions(fields).map(([, text]) => text);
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
    const hidden = this.isSearch ? this.matches - shown.length : 0;
    const isNarrowed = Object.values({ ...view, open: "" }).some(Boolean);
    const empty = isNarrowed
      ? say(`The page has nothing ${this.scope()}. `, button("more", () => this.clear(), `Show ${this.whole}`))
      : say(`No slow operation is logged in ${this.whole}. The search still finds nodes, pods, add-ons, errors and cited lines.`);
    const [auditId] = (this.matches === 0 && AUDIT_ID.exec(view.q)) || [];
    const quicker = element("code", "", `--audit-id ${auditId} --slower-than 0s`);
    const elsewhere = `${count(hidden, "match", "matches")} outside this view.`;
    const flags = narrowingFlags(this.viewport.isWhole ? null : this.viewport, view.client, view.q, this.data.filter);
    return [
      view.open && !this.selected && say(`The address names ${view.open}, which is not on this page.`),
      view.stall && !this.stall && say(`The address names a stall at ${view.stall}, which is not on this page.`),
      auditId && say("This page has only slow requests. For a quicker one in an audit log or httplog, run report again with ", quicker),
      shown.length === 0 && !auditId && empty,
      hidden > 0 && say(`${elsewhere} `, button("more", () => this.widen(), `Search ${this.whole}`)),
      isNarrowed && this.leftOut() && say("Quicker operations are left out. To get them, run report again with ", flags),
    ].filter(Boolean);
  }

  /** From the page's origin, or by the clock where the log is long. */
  offset(time, withClock) {
    const { start, end, origin } = this.data;
    const isLong = end - start > HOUR || Math.abs(time - origin) > HOUR;
    const offset = sign(time - origin) + duration(Math.abs(time - origin));
    if (withClock) return isLong ? `${clock(time)} UTC` : `${offset}, ${clock(time)} UTC`;
    return isLong ? clock(time).slice(Math.max(end, time) - Math.min(start, time) > DAY ? 5 : 11, 19) : offset;
  }
}

/** A stall's size as the verdict counts it: etcd's operations only if it has no others. */
function caught(operations) {
  const others = operations.filter((item) => !item.etcd);
  const own = others.length > 0 ? others : operations;
  const inner = own.reduce((sum, item) => sum + item.inner, 0);
  const etcd = operations.length - own.length;
  return [
    `${count(own.length + inner, own[0]?.etcd ? "etcd operation" : "operation")} of the stall`,
    inner > 0 && ` (${inner} inside others)`,
    etcd > 0 && `, beside ${etcd} that only etcd logged`,
  ].filter(Boolean).join("");
}
