// Bets are sorted and filtered as row numbers, and only one page of them is ever in the document.
const PAGE = 25;

const numbers = (options) => new Intl.NumberFormat("en-US", options).format;
const currency = document.querySelector("#ledger")?.dataset.currency;
const sum = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2, trailingZeroDisplay: "stripIfInteger" });
const money = (plus) => (value) => (value < 0 ? "-" : value > 0 ? plus : "") + currency + sum(Math.abs(value));
const formats = {
  whole: numbers({}),
  odds: numbers({ minimumFractionDigits: 2 }),
  chance: numbers({ style: "percent", minimumSignificantDigits: 3, maximumSignificantDigits: 3 }),
  money: money(""),
  gain: money("+"),
  roi: numbers({ style: "percent", minimumFractionDigits: 1, signDisplay: "exceptZero" }),
};

// Numbers that sort as the column should, with 2-10 after 2-9.
function sortKeys({ values, words }) {
  if (!words) return values;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const ranks = new Map([...words].sort(compare).map((word, rank) => [word, rank]));
  const byCode = words.map((word) => ranks.get(word));
  return values.map((code) => byCode[code]);
}

// Whether any of a bet's texts holds the term.
function holding(columns, term) {
  const texts = columns.filter(({ words }) => words);
  const hits = texts.map(({ words }) => words.map((word) => word.toLowerCase().includes(term)));
  return (row) => texts.some(({ values }, at) => hits[at][values[row]]);
}

function fill(cell, { kind, values, words }, row) {
  const value = values[row];
  cell.textContent = words ? words[value] : formats[kind](value);
  cell.className = words ? "left" : "right";
  if (kind === "gain" && value) cell.classList.add(value > 0 ? "green" : "red");
}

function openLedger(ledger) {
  const find = (selector) => ledger.querySelector(selector);
  const columns = JSON.parse(find("script").textContent);
  const { stake, payout, profit } = Object.fromEntries(columns.map(({ heading, values }) => [heading, values]));
  const results = {
    all: () => true,
    won: (row) => payout[row] > 0 && payout[row] !== stake[row],
    lost: (row) => payout[row] === 0,
  };
  const [previous, next] = ledger.querySelectorAll(".pager button");
  const order = Uint32Array.from(stake.keys());
  let shown, page;

  function turnTo(wanted) {
    page = wanted;
    const pages = Math.max(Math.ceil(shown.length / PAGE), 1);
    const body = find("tbody");
    body.replaceChildren();
    for (const row of shown.subarray(page * PAGE, (page + 1) * PAGE)) {
      const line = body.insertRow();
      for (const column of columns) fill(line.insertCell(), column, row);
    }
    find(".pager span").textContent = `Page ${formats.whole(page + 1)} of ${formats.whole(pages)}`;
    previous.disabled = page === 0;
    next.disabled = page === pages - 1;
  }

  function filter() {
    const terms = find("input").value.toLowerCase().split(/\s+/).filter(Boolean);
    const tests = [results[find("select").value], ...terms.map((term) => holding(columns, term))];
    shown = order.filter((row) => tests.every((test) => test(row)));
    const sum = (values) => shown.reduce((cents, row) => cents + Math.round(values[row] * 100), 0) / 100;
    const [staked, made] = [sum(stake), sum(profit)];
    find("[role=status]").textContent = shown.length
      ? `${formats.whole(shown.length)} ${shown.length === 1 ? "bet" : "bets"}: ${formats.money(staked)} staked, ` +
        `profit ${formats.gain(made)}, ROI ${formats.roi(made / staked)}.`
      : "No bet matches.";
    turnTo(0);
  }

  function sortBy(column, heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = sortKeys(column);
    order.sort((a, b) => sign * (keys[a] - keys[b] || a - b));
    filter();
  }

  for (const column of columns) {
    const heading = find("thead tr").appendChild(document.createElement("th"));
    heading.className = column.words ? "left" : "right";
    heading.appendChild(document.createElement("button")).textContent = column.heading;
    heading.addEventListener("click", () => sortBy(column, heading));
  }
  find("th").ariaSort = "ascending";
  for (const button of [previous, next]) button.addEventListener("click", () => turnTo(page + Number(button.value)));
  for (const control of [find("input"), find("select")]) control.addEventListener("input", filter);
  filter();
}

document.querySelectorAll("#ledger").forEach(openLedger);
