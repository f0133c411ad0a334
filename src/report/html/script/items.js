// Everything that can be found and opened: operations, the timeline's marks, and cited lines.
// An item has a `kind`, a `line` of the log, an `id` of both, and the `words` that find it.

/** A field of an item that the view can require, by the same name in the address. */
const FILTERS = ["client", "resource"];

class Items {
  /** `rows` are the operations that come without their spans. */
  constructor(data, rows) {
    const { folder } = data;
    this.quotes = new Map(Object.entries(data.quotes));
    this.marks = data.marks.map(markItem);
    /** Slowest first. */
    this.operations = data.requests.map((whole) => operationItem(whole.row, folder, whole));
    for (const row of rows) this.operations.push(operationItem(row, folder, null));
    for (const excerpt of data.requests.flatMap((whole) => whole.excerpts)) {
      excerpt.line = citation(excerpt.line, folder);
    }
    this.lanes = new Set(this.marks.map((mark) => mark.lane));
    if (this.operations.some((item) => !item.etcd)) this.lanes.add("Requests");
    if (this.operations.some((item) => item.etcd || item.whole?.spans.some((span) => span.etcd))) this.lanes.add("etcd");
  }

  /** Longest first. */
  get stalls() {
    return this.marks.filter((mark) => mark.kind === "stall");
  }

  /** A cited line, `line:etcd.log:7`, gives the operation that it is part of, or else itself. */
  get(id) {
    const [, kind, line] = /^(\w+):(.*)$/s.exec(id) ?? [];
    if (kind === "operation") return this.operations.find((item) => item.line === line);
    if (kind !== "line") return this.marks.find((mark) => mark.id === id);
    const holds = (item) => item.line === line || item.whole?.excerpts.some((excerpt) => excerpt.line === line);
    const alone = this.quotes.has(line) ? { kind, id, line, name: "Log line" } : undefined;
    return this.marks.find((mark) => mark.line === line && mark.kind !== "stall") ?? this.operations.find(holds) ?? alone;
  }
}

function operationItem(row, folder, whole) {
  const [start, length, timing, name, service, etcd, isLongRunning, client, resource, object, target, keys, error, path, stall, shares] = row;
  const line = citation(path, folder);
  const words = [name, client || service, resource, object, target, keys, line, error && `failed ${error}`].join(" ").toLowerCase();
  // One literal, because a spread is slow and there may be 100,000 of these.
  return {
    kind: "operation", id: `operation:${line}`, line, name, start, length, words,
    timing, service, etcd, isLongRunning, client, resource, object, target, keys, error, stall, shares, whole,
  };
}

function markItem(mark) {
  // A stall's remark names clients, and a search for a client is a search for its requests.
  const words = [mark.kind, mark.name, mark.line, mark.error, mark.kind === "stall" ? "" : mark.remark];
  return { id: `${mark.kind}:${mark.line}`, ...mark, words: words.join(" ").toLowerCase() };
}

/** The rows that the page holds as deflated JSON in base64. */
async function unpack(packed) {
  if (!packed) return [];
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** The items that have every word of the query. The log gives a URL without its host and query. */
function search(items, query) {
  const path = (word) => word.replace(/^https?:\/\/[^/]*(?=\/)/, "").replace(/^(\/[^?]*)\?.*/, "$1");
  const words = query.toLowerCase().split(/\s+/).filter(Boolean).map(path);
  return words.reduce((found, word) => found.filter((item) => item.words.includes(word)), items);
}

/** The node or pod of just that name comes first: `worker-1` also finds `worker-10`. */
function searchMarks(marks, query) {
  const name = query.trim().toLowerCase();
  const isNamed = ({ id }) => id.toLowerCase() === `node:${name}` || (id.startsWith("pod:") && id.toLowerCase().endsWith(`/${name}`));
  return name ? search(marks, name).sort((a, b) => isNamed(b) - isNamed(a)) : [];
}

function filtered(items, view, fields = FILTERS) {
  const set = fields.filter((field) => view[field]);
  return set.reduce((kept, field) => kept.filter((item) => item[field] === view[field]), items);
}

function overlaps(item, { from, to }) {
  return item.start <= to && item.start + item.length >= from;
}
