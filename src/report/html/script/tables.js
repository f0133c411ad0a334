// Counts the operations in view: by client, by resource, and by what their time went to.

const RANKED = 20;
const RANKED_OPEN = 1000;

/** `onChoose` is given a row's name. The row of the others shows them. */
function drawRanking(table, operations, chosen, onChoose, most = RANKED) {
  const counts = new Map(chosen ? [[chosen, { name: chosen, number: 0, longest: 0 }]] : []);
  const { field } = table.dataset;
  for (const { [field]: name, length, isLongRunning } of operations) {
    if (!name || isLongRunning) continue;
    const row = counts.get(name) ?? counts.set(name, { name, number: 0, longest: 0 }).get(name);
    row.number++;
    row.longest = Math.max(row.longest, length);
  }
  const sorted = [...counts.values()].sort((a, b) => b.number - a.number || b.longest - a.longest);
  const isListed = (row, index) => index < most || row.name === chosen;
  const others = sorted.filter((row, index) => !isListed(row, index));
  const draw = (control, { number, longest }) => {
    const figures = [number, number > 0 && duration(longest)].map((figure) => element("td", "number", figure));
    return element("tr", "", element("td", "", control), ...figures);
  };
  const rows = sorted.filter(isListed).map((row) => {
    const control = button("", () => onChoose(row.name), row.name);
    control.value = row.name;
    control.setAttribute("aria-pressed", row.name === chosen);
    return draw(control, row);
  });
  if (others.length > 0) {
    const showAll = () => {
      drawRanking(table, operations, chosen, onChoose, RANKED_OPEN);
      table.querySelectorAll("button")[RANKED].focus();
    };
    const label = count(others.length, "other");
    const sum = (all, row) => ({ number: all.number + row.number, longest: Math.max(all.longest, row.longest) });
    const row = draw(most === RANKED ? button("", showAll, label) : `${label}: search for one`, others.reduce(sum));
    row.className = "others";
    rows.push(row);
  }
  const focused = table.contains(document.activeElement) && document.activeElement.value;
  table.tBodies[0].replaceChildren(...rows);
  if (focused) [...table.querySelectorAll("button")].find((control) => control.value === focused)?.focus();
}

/** As in the summary, etcd's records count only where there is no request: their threshold is lower. Says whether they did. */
function drawShares(table, operations, causes) {
  const etcd = !operations.some((item) => !item.etcd && !item.isLongRunning);
  const spent = new Map();
  let whole = 0;
  for (const item of operations) {
    if (item.etcd !== etcd || item.isLongRunning) continue;
    whole += item.length;
    for (const share of item.shares) spent.set(share[0], (spent.get(share[0]) ?? 0) + share[1] * item.length);
  }
  const shares = [...spent].map(([cause, time]) => [cause, time / whole]).filter(([, percent]) => percent >= 0.05);
  const rows = shares
    .sort((a, b) => b[1] - a[1])
    .map(([cause, percent]) => {
      const track = element("div", "track", bar("", 0, percent, 0, 100));
      const name = Object.assign(element("th", "", causes[cause] ?? cause), { scope: "row" });
      return element("tr", "", name, element("td", "number", `${percent.toFixed(1)}%`), element("td", "", track));
    });
  table.tBodies[0].replaceChildren(...rows);
  return etcd && whole > 0;
}
