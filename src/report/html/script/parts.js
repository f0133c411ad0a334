// Elements and figures. Text only ever becomes a text node, so none of it can turn into markup.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

/** A bar from `start` for `length`, cut to a track that shows `from` to `to`. */
function bar(look, start, length, from, to) {
  const percent = (time) => Math.min(100, Math.max(0, (100 * (time - from)) / (to - from)));
  const node = element("span", `bar ${look}`);
  node.style.left = `min(${percent(start)}%, 100% - 2px)`;
  node.style.width = `${percent(start + length) - percent(start)}%`;
  return node;
}

/** As the command line words it. */
function duration(ms) {
  if (ms < 9.95) return `${ms.toFixed(1)} ms`;
  if (ms < 999.5) return `${ms.toFixed(0)} ms`;
  if (ms < 9995) return `${(ms / 1e3).toFixed(2)} s`;
  if (ms < 700e3) return `${(ms / 1e3).toFixed(1)} s`;
  if (ms < 7200e3) return `${(ms / 60e3).toFixed(1)} min`;
  if (ms < 172800e3) return `${(ms / 3600e3).toFixed(1)} h`;
  return `${(ms / 86400e3).toFixed(1)} days`;
}

function spanDuration(span) {
  return ({ "upper-bound": "≤ ", inferred: "~ " }[span.timing] ?? "") + duration(span.length);
}

/** An item's length, or the figure that it has in place of one. */
function figure(item) {
  const isMoment = item.start === undefined || (item.length === 0 && ["event", "milestone"].includes(item.kind));
  return item.figure ?? (isMoment ? "" : spanDuration(item));
}

function spanLook(span) {
  return [span.timing, span.etcd && "etcd", span.error && "failed"].filter(Boolean).join(" ");
}

/** `2026-05-29 02:00:47.123`, in UTC. */
function clock(time) {
  return new Date(time).toISOString().slice(0, 23).replace("T", " ");
}

function sign(offset) {
  return offset < 0 ? "−" : "+";
}

function count(number, noun, plural = `${noun}s`) {
  return `${number} ${number === 1 ? noun : plural}`;
}

/** The flags of `report` that keep a time, a client, or the audit id in `text`, within the page's own `filter`. Safe to paste into a shell. */
function narrowingFlags(range, client, text, filter) {
  const named = (flag, name) => /^\w[\w.:@+-]*$/.test(name ?? "") && `--${flag} ${name}`;
  const time = (ms) => new Date(ms).toISOString();
  const auditId = AUDIT_ID.exec(text);
  const flags = [
    named("since", range ? time(Math.floor(range.from)) : filter?.start),
    named("until", range ? time(Math.ceil(range.to)) : filter?.end),
    named("client", client || filter?.client),
    named("node", filter?.node),
    auditId && `--audit-id ${auditId[0]}`,
  ];
  return element("code", "", flags.filter(Boolean).join(" ") || "--since TIME --until TIME");
}

function citation(line, folder) {
  return line.startsWith(folder) ? line.slice(folder.length) : line;
}
