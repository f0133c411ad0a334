// The list of what is in view. It is one stop for Tab, and the arrows move within it.

const LISTED = 100;

class List {
  /** The item of each button. */
  buttons = new Map();

  /** `onChoose` is given the item, and whether the keyboard chose it. */
  constructor(node, offset, onChoose) {
    Object.assign(this, { node, offset, onChoose });
  }

  /** Draws the rows from `first` up to `end`. */
  draw(items, first = 0, end = first + LISTED) {
    // Scrolling after the rows are replaced would lay the page out an extra time.
    if (items !== this.items) this.node.scrollTop = 0;
    this.items = items;
    this.buttons = new Map(items.slice(first, end).map((item) => [this.row(item), item]));
    const more = (label, from, to, next) => {
      const show = () => {
        this.draw(items, from, to);
        this.mark(this.selected);
        [...this.buttons.keys()][next - from].focus();
      };
      return button("more", show, label);
    };
    const controls = [
      first > 0 && more(`Show the ${LISTED} before`, first - LISTED, end, first - 1),
      ...this.buttons.keys(),
      items.length > end && more("Show more", first, 2 * end - first, end),
    ];
    this.node.replaceChildren(...controls.filter(Boolean).map((control) => element("li", "", control)));
  }

  mark(selected) {
    this.selected = selected;
    const hadFocus = this.node.contains(document.activeElement);
    const index = [...this.buttons.values()].includes(selected) ? -1 : this.items.indexOf(selected);
    if (index >= 0) this.draw(this.items, index - (index % LISTED));
    const current = [...this.buttons].find(([, item]) => item === selected)?.[0];
    const [first] = this.buttons.keys();
    for (const control of this.buttons.keys()) {
      control.setAttribute("aria-current", control === current);
      control.tabIndex = control === (current ?? first) ? 0 : -1;
    }
    if (!current || selected === this.items[0]) return hadFocus && current?.focus();
    if (hadFocus) current.focus({ preventScroll: true });
    // Only the list scrolls: the page stays where the reader put it.
    const [row, box] = [current, this.node].map((node) => node.getBoundingClientRect());
    this.node.scrollTop += Math.min(0, row.top - box.top) || Math.max(0, row.bottom - box.bottom);
  }

  row(item) {
    const who = item.kind === "operation" ? [item.client || item.service, item.status].filter(Boolean).join(" · ") : item.kind;
    const name = element("span", "name", item.hasFailed && "✗ ", item.name, " ", element("small", "", who));
    const when = element("small", "took", item.start !== undefined && !item.figure && this.offset(item.start));
    const object = element("small", "object", item.object ?? item.remark);
    object.title = item.target ?? "";
    const choose = (event) => this.onChoose(item, event.detail === 0);
    return button(item.hasFailed ? "failed" : "", choose, element("span", "took", figure(item)), name, when, object);
  }
}
