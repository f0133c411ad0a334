// Everything that can be found and opened: operations, marks, and cited lines.
// An item has a `kind`, a `line` of the log, an `id` of its own, and the `words` that find it.

/** A field of an item that the view can require, by the same name in the address. */
const FILTERS = ["client", "resource"];

class Items {
  /** `rows` are the operations that come without their spans. */
  constructor(data, rows) {
    const { folder } = data;
    this.folder = folder;
    this.quotes = new Map(Object.entries(data.quotes));
    this.marks = data.marks.map(markItem);
    for (const excerpt of data.requests.flatMap((whole) => whole.excerpts)) {
      excerpt.line = citation(excerpt.line, folder);
    }
    /** Slowest first. */
    this.operations = data.requests.map((whole) => operationItem(whole.row, folder, whole));
    const held = new Set(this.operations.flatMap(linesOf));
    for (const row of rows) this.operations.push(operationItem(row, folder, null));
    const lineItem = ([line, text]) => ({ kind: "line", id: `line:${line}`, line, name: "Log line", object: line, words: wordsOf([line, text]) });
    /** The cited lines that are no part of an operation. */
    this.lines = [...this.quotes].filter(([line]) => !held.has(line)).map(lineItem);
    /** Longest first. */
    this.stalls = this.marks.filter((mark) => mark.kind === "stall");
    this.lanes = new Set(this.marks.map((mark) => mark.lane).filter(Boolean));
    if (this.operations.some((item) => !item.etcd)) this.lanes.add("Requests");
    if (this.operations.some((item) => item.etcd || item.whole?.spans.some((span) => span.etcd))) this.lanes.add("etcd");
  }

  /** A cited line, `line:etcd.log:7`, gives the operation that it is part of or refused, or else itself. */
  get(id) {
    const [, kind, line] = /^(operation|line):(.*)$/s.exec(id) ?? [];
    if (!kind) return this.marks.find((mark) => mark.id === id);
    if (kind === "operation") return this.operations.find((item) => item.line === line);
    const holds = (item) => (item.whole ? linesOf(item).includes(line) : item.line === line || item.refusal === line);
    return this.operations.find(holds) ?? this.lines.find((item) => item.id === id);
  }

  /** The marks that rest on a line. */
  citing(line) {
    return this.marks.filter((mark) => mark.line === line);
  }
}

function linesOf({ line, refusal, whole }) {
  return [line, refusal, ...whole.excerpts.map((excerpt) => excerpt.line)];
}

function operationItem(row, folder, whole) {
  const [start, length, timing, name, service, etcd, isLongRunning, client, resource, object, target, keys, error, path, shares, rest] = row;
  const [stall, inner, status] = rest;
  const [line, refusal] = [citation(path, folder), rest[3] && citation(rest[3], folder)];
  // One literal, because a spread is slow and there may be 100,000 of these.
  return {
    kind: "operation", id: `operation:${line}`, line, name, start, length, words: null, hasFailed: error !== "",
    timing, service, etcd, isLongRunning, client, resource, object, target, keys, error, stall, inner, status, refusal, shares, whole,
  };
}

/** Left to the first search, so that the page opens sooner. */
function operationWords(item) {
  const { name, client, service, resource, object, target, keys, line, status, error, whole } = item;
  const lines = whole ? linesOf(item).join("\n") : line;
  return wordsOf([name, client || service, resource, object, target, keys, lines, status && `status ${status}`, error && `failed ${error}`]);
}

function markItem(mark) {
  // A node or a pod is asked for by the name in its id. A sentence is not the thing that it is named after.
  const key = ["node", "pod"].includes(mark.kind) && mark.id.slice(mark.kind.length + 1).replace(/\*\d+$/, "");
  const names = mark.start === undefined ? [`${mark.kind} ${mark.name}`] : [mark.kind, mark.name, key, key && key.split("/").at(-1)];
  // A stall's remark names clients, and a search for a client is a search for its requests.
  const words = [...names, mark.line, mark.error, mark.kind !== "stall" && mark.remark];
  return { ...mark, hasFailed: mark.look.includes("failed"), words: wordsOf(words.filter(Boolean)) };
}

/** The rows that the page holds as deflated JSON in base64. */
async function unpack(packed) {
  if (!packed) return [];
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

function filtered(items, view, fields = FILTERS) {
  const set = fields.filter((field) => view[field]);
  return set.reduce((kept, field) => kept.filter((item) => item[field] === view[field]), items);
}

/** What has no time is in every view. */
function overlaps({ start, length }, { from, to }) {
  return start === undefined || (start <= to && start + length >= from);
}
