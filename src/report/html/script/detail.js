// The selection: an operation with its span tree, attributes and lines, or a mark with its line.

/** Less is only the rounding of the log's times. */
const LEAST_GAP_MS = 2;

/** `context` has the `quotes`, the page's `filter`, the cited `line` if a citation led here, and `onZoom`. */
function describe(item, context) {
  const { quotes, filter, line, onZoom } = context;
  const isOperation = item.kind === "operation";
  const who = item.client && item.client !== "(internal)" ? `by ${item.client}` : item.service && `in ${item.service}`;
  const facts = [item.length > 0 && spanDuration(item), who].filter(Boolean).join(", ");
  const hasTime = item.start !== undefined;
  const where = [item.target, item.remark, hasTime && `${clock(item.start)} UTC`, !item.whole && item.keys];
  // A request may try a step again, and succeed.
  const hasFailed = !isOperation || item.whole?.refusal || item.whole?.spans[0].error;
  const excerpt = item.whole?.excerpts.find((excerpt) => excerpt.line === line);
  const quoted = line ?? (item.whole ? null : item.line);
  const text = excerpt?.text.split("\n")[0] ?? quotes.get(quoted);
  return [
    element("h3", "", item.name, " ", element("small", "", facts), hasTime && button("zoom", () => onZoom(item), "Zoom to it")),
    element("p", "target", where.filter(Boolean).join(" · ")),
    item.error && element("p", "failure", element("b", "", hasFailed ? "✗ Failed: " : "✗ A step failed: "), item.error),
    quoted && element("figure", "cited", element("figcaption", "", quoted), text && element("pre", "", element("mark", "", text))),
    ...(item.whole ? describeSpans(item.whole, quotes) : []),
    isOperation && !item.whole && withoutSpans(item, filter),
  ].filter(Boolean);
}

function withoutSpans({ start, length, client, keys }, filter) {
  const flags = narrowingFlags({ from: start, to: start + length }, client, keys.split(" ")[0], filter);
  return element("p", "left-out", "Only slower operations have their spans on this page. For these, run report again with ", flags);
}

function describeSpans(request, quotes) {
  const [root] = request.spans;
  const attributes = element("div", "attributes");
  const rows = request.spans.map((span, index) => {
    const remark = span.error ?? (span.join && `${span.join} join`);
    const row = button("span", () => choose(index), ...spanCells(span, remark, root, [[span.offset, span.length]]));
    if (span.error) row.classList.add("failed");
    return row;
  });
  const choose = (chosen) => {
    rows.forEach((row, index) => row.setAttribute("aria-pressed", index === chosen));
    attributes.replaceChildren(...attributeList(request.spans[chosen]));
  };
  choose(0);
  const refusal = quotes.has(request.refusal) ? [{ line: request.refusal, text: quotes.get(request.refusal) }] : [];
  return [
    element("div", "tree", ...rows, unloggedRow(request), leftOut(request.spans_left_out, "more span")),
    attributes,
    element(
      "div",
      "excerpts",
      element("h4", "", "Log lines"),
      ...[...request.excerpts, ...refusal].map(quotation),
      leftOut(request.excerpts_left_out, "more record"),
    ),
  ];
}

function spanCells(span, remark, root, stretches) {
  const name = element("span", "name", span.name, remark && " ", remark && element("small", "", remark));
  name.style.paddingLeft = `${Math.min(span.depth, 10) * 0.8}em`;
  const bars = stretches.map(([offset, length]) => bar(spanLook(span), offset, length, 0, root.length || 1));
  return [name, element("span", "took", spanDuration(span)), element("span", "track", ...bars)];
}

function unloggedRow(request) {
  if (request.unlogged < LEAST_GAP_MS) return null;
  const [root, ...parts] = request.spans;
  const name = request.is_request ? "not measured, storage included" : "not logged";
  const span = { name, depth: 1, length: request.unlogged, timing: "unlogged" };
  // Spans that were left out may fill any gap.
  const stretches = request.spans_left_out > 0 ? [] : gaps(parts, root.length);
  return element("div", "span unlogged", ...spanCells(span, "", root, stretches));
}

function gaps(spans, whole) {
  const found = [];
  let reached = 0;
  for (const { offset, length } of [...spans, { offset: whole, length: 0 }].sort((a, b) => a.offset - b.offset)) {
    if (offset - reached >= LEAST_GAP_MS / 2) found.push([reached, offset - reached]);
    reached = Math.max(reached, offset + length);
  }
  return found;
}

function attributeList(span) {
  const pair = ([key, value]) => element("div", "", element("dt", "", key), element("dd", "", value));
  return [element("h4", "", `Attributes of ${span.name}`), element("dl", "", ...span.attributes.map(pair))];
}

function quotation(excerpt) {
  const caption = excerpt.line + (excerpt.cut ? ", cut short" : "");
  return element("figure", "", element("figcaption", "", caption), element("pre", "", excerpt.text));
}

function leftOut(number, noun) {
  return number > 0 && element("p", "left-out", `${count(number, noun)} left out.`);
}
