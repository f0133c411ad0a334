// The list of what is in view. It is one stop for Tab, and the arrows move within it.

const LISTED = 100;

class List {
  /** The item of each button. */
  buttons = new Map();

  /** `onChoose` is given the item, and whether the keyboard chose it. */
  constructor(node, offset, onChoose) {
    Object.assign(this, { node, offset, onChoose });
  }

  draw(items, length = LISTED) {
    this.items = items;
    this.buttons = new Map(items.slice(0, length).map((item) => [this.row(item), item]));
    const more = () => {
      this.draw(items, 2 * length);
      [...this.buttons.keys()][length].focus();
    };
    const controls = [...this.buttons.keys(), ...(items.length > length ? [button("more", more, "Show more")] : [])];
    // Scrolling after the rows are replaced would lay the page out an extra time.
    if (length === LISTED) this.node.scrollTop = 0;
    this.node.replaceChildren(...controls.map((control) => element("li", "", control)));
    if (length > LISTED) this.mark(this.selected);
  }

  mark(selected) {
    this.selected = selected;
    const hadFocus = this.node.contains(document.activeElement);
    const current = [...this.buttons].find(([, item]) => item === selected)?.[0];
    const [first] = this.buttons.keys();
    for (const control of this.buttons.keys()) {
      control.setAttribute("aria-current", control === current);
      control.tabIndex = control === (current ?? first) ? 0 : -1;
    }
    if (!current || current === first) return hadFocus && current?.focus();
    if (hadFocus) current.focus({ preventScroll: true });
    // Only the list scrolls: the page stays where the reader put it.
    const [row, box] = [current, this.node].map((node) => node.getBoundingClientRect());
    this.node.scrollTop += Math.min(0, row.top - box.top) || Math.max(0, row.bottom - box.bottom);
  }

  row(item) {
    const who = item.kind === "operation" ? item.client || item.service : item.kind;
    const name = element("span", "name", item.error && "✗ ", item.name, " ", element("small", "", who));
    const took = element("span", "took", item.length > 0 && spanDuration(item));
    const object = element("small", "object", item.object ?? item.remark);
    object.title = item.target ?? "";
    const choose = (event) => this.onChoose(item, event.detail === 0);
    return button(item.error ? "failed" : "", choose, took, name, element("small", "took", this.offset(item.start)), object);
  }
}
