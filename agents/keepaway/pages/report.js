// Best first, and then the other way. Empty cells stay last.
function sortBy(heading, body) {
  const natural = heading.dataset.better > 0 ? "descending" : "ascending";
  const isAgain = heading.getAttribute("aria-sort") === natural, sign = (natural === "ascending") !== isAgain ? 1 : -1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const orderOf = row => row.cells[heading.cellIndex].dataset.order;
  const compare = (one, other) => one - other || one.localeCompare(other, "en", {numeric: true});
  const [...rows] = body.rows;
  rows.sort((one, other) => !orderOf(one) - !orderOf(other) || sign * compare(orderOf(one), orderOf(other)));
  body.append(...rows);
}

function enliven(section) {
  const {rows, charts} = dataOf($("script", section)), body = $("tbody", section), clear = $(".clear", section);
  const chart = new Chart($("figure", section), rows, pick), tabs = $$("nav button", section);

  function pick(number) {
    if (number === undefined) chart.picked.clear();
    else if (!chart.picked.delete(number)) chart.picked.add(number);
    for (const row of body.rows) row.setAttribute("aria-selected", chart.picked.has(Number(row.dataset.row)));
    clear.hidden = !chart.picked.size;
    const hasCurve = ({lines}) => lines.some(({row}) => row === number);
    if (chart.picked.has(number) && !hasCurve(chart.data) && charts.some(hasCurve)) open(charts.findIndex(hasCurve));
    chart.emphasise();
  }

  function open(place) {
    tabs.forEach((tab, own) => tab.setAttribute("aria-pressed", own === place));
    chart.show(charts[place]);
  }

  for (const row of body.rows) {
    const number = Number(row.dataset.row);
    row.onclick = () => pick(number);
    row.onkeydown = event => event.key === "Enter" && pick(number);
    row.onpointerenter = event => event.pointerType === "mouse" && chart.emphasise(number);
    row.onpointerleave = () => chart.emphasise();
  }
  for (const heading of $$("thead th", section)) heading.onclick = () => sortBy(heading, body);
  tabs.forEach((tab, place) => tab.onclick = () => open(place));
  clear.onclick = () => pick();
  open(0);
}

$$("section").forEach(enliven);
