// The selection: an operation with its span tree, attributes and lines, or a mark with its line.

/** Less is only the rounding of the log's times. */
const LEAST_GAP_MS = 2;

/** `line` is the cited line, if a citation led here. */
function describe(item, line, explorer) {
  const { items, data, viewport } = explorer;
  const isOperation = item.kind === "operation";
  const who = item.client && item.client !== "(internal)" ? `by ${item.client}` : item.service && `in ${item.service}`;
  const facts = [figure(item), who, item.status && `status ${item.status}`, !isOperation && item.kind !== "line" && item.kind];
  const hasTime = item.start !== undefined;
  const when = hasTime && `${item.length > 0 ? "from " : ""}${explorer.offset(item.start, true)}`;
  const where = [item.target, item.remark, when, !item.whole && item.keys];
  const excerpt = item.whole?.excerpts.find((excerpt) => excerpt.line === line);
  const quoted = line ?? (item.whole ? null : item.line);
  const text = excerpt?.text.split("\n")[0] ?? items.quotes.get(quoted);
  const citing = item.kind === "line" ? items.citing(line) : [];
  const link = (mark) => button("more", () => explorer.open(mark.id), `${mark.kind} ${mark.name}`);
  const callers = [item, ...citing].find((mark) => mark.callers)?.callers;
  const canZoom = hasTime && overlaps(item, { from: viewport.start, to: viewport.end });
  return [
    element("h3", "", item.name, " ", element("small", "", facts.filter(Boolean).join(", ")), canZoom && button("zoom", () => explorer.zoomTo(item), "Zoom to it")),
    element("p", "target", where.filter(Boolean).join(" · ")),
    item.error && element("p", item.hasFailed ? "failure" : "said", element("b", "", errorLabel(item)), item.error),
    quoted && element("figure", "cited", element("figcaption", "", quoted), text && element("pre", "", element("mark", "", text))),
    citing.length > 0 && element("p", "links", "Cited by: ", ...citing.map(link)),
    callers && element("p", "links", callersOf(callers, explorer)),
    ...(item.whole ? describeSpans(item, items.quotes) : []),
    isOperation && !item.whole && withoutSpans(item, data.filter),
  ].filter(Boolean);
}

/** Only a Trace block names the webhooks that its request called. */
function callersOf(search, explorer) {
  const { length } = new Query(search, "").among(explorer.items.operations);
  if (length === 0) return "No slow request on this page is known to have called this webhook.";
  return button("more", () => explorer.widen(search), `Find the ${count(length, "slow request")} known to have called this webhook`);
}

function errorLabel({ kind, hasFailed, refusal, status, whole }) {
  if (!hasFailed) return "The log says: ";
  // A request may try a step again, and succeed.
  return kind !== "operation" || refusal || status >= 500 || whole?.spans[0].error ? "✗ Failed: " : "✗ A step failed: ";
}

function withoutSpans({ start, length, client, keys }, filter) {
  const flags = narrowingFlags({ from: start, to: start + length }, client, keys.split(" ")[0], filter);
  return element("p", "left-out", "Only slower operations have their spans on this page. For these, run report again with ", flags);
}

function describeSpans({ whole: request, refusal: line }, quotes) {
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
  const refusal = quotes.has(line) ? [{ line, text: quotes.get(line) }] : [];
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
