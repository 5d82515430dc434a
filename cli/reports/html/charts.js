const PRINTED_WIDTH = 680;
const DAY = 86_400_000;

const charts = [...document.querySelectorAll(".chart")];
const touch = matchMedia("(pointer: coarse)").matches;

function pageColours() {
  const { color, backgroundColor } = getComputedStyle(document.body);
  return { "font.color": color, "hoverlabel.font.color": color, "hoverlabel.bgcolor": backgroundColor };
}

function draw(chart) {
  const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
  const { color, backgroundColor, fontFamily } = getComputedStyle(document.body);
  layout.font = { color, family: fontFamily };
  layout.hoverlabel = { bgcolor: backgroundColor, font: { color } };
  // A finger on a chart should scroll the page, so there the buttons do the zooming.
  layout.dragmode = layout.xaxis?.type === "date" && !touch ? "zoom" : false;
  layout.yaxis = { ...layout.yaxis, fixedrange: true };
  const options = { responsive: true, displayModeBar: false, showTips: false, doubleClick: false };
  const locales = { circuit: { format: { currency: [layout.meta?.currency ?? "", ""] } } };
  return Plotly.newPlot(chart, data, layout, { ...options, locales, locale: "circuit" });
}

// The heights that a chart's lines reach between two times. A line holds its last height until its next point.
function heights(chart, [start, end]) {
  const seen = chart.calcdata
    .filter(([{ trace }]) => trace.visible === true && trace.mode === "lines")
    .flatMap((points) => points.filter(({ x }, at) => x <= end && (points[at + 1]?.x ?? Infinity) >= start))
    .map(({ y }) => y)
    .filter(Number.isFinite);
  const [low, high] = [Math.min(...seen), Math.max(...seen)];
  const margin = (high - low) / 20 || 1;
  return [low - margin, high + margin];
}

// Every chart through time shows the same period, however it was chosen.
function shareZoom(timelines, bar) {
  const shownBy = (chart) => chart.layout.xaxis.range.map((end) => Date.parse(end.slice(0, 10)));
  const day = (time) => new Date(time).toISOString().slice(0, 10);
  const [first, last] = shownBy(timelines[0]);
  let period = [first, last];

  function show([start, end]) {
    const length = Math.min(Math.max(end - start, 7 * DAY), last - first);
    start = Math.min(Math.max(start, first), last - length);
    period = [start, start + length];
    bar.querySelector("output").textContent = period.map(day).join(" to ");
    for (const chart of timelines) {
      const height = length < last - first ? { "yaxis.range": heights(chart, period) } : { "yaxis.autorange": true };
      Plotly.relayout(chart, { "xaxis.range": period.map(day), ...height });
    }
  }

  const moves = {
    in: (start, end, half) => (end === last ? [start + half, end] : [start + half / 2, end - half / 2]),
    out: (start, end, half) => [start - half, end + half],
    earlier: (start, end, half) => [start - half, end - half],
    later: (start, end, half) => [start + half, end + half],
    all: () => [first, last],
  };
  for (const button of bar.querySelectorAll("button")) {
    button.addEventListener("click", () => show(moves[button.value](...period, (period[1] - period[0]) / 2)));
  }
  for (const chart of timelines) {
    chart.on("plotly_relayout", (change) => "xaxis.range[0]" in change && show(shownBy(chart)));
    chart.on("plotly_doubleclick", () => show([first, last]));
  }
  bar.querySelector("output").textContent = period.map(day).join(" to ");
}

const restyle = (change) => charts.forEach((chart) => Plotly.relayout(chart, change(chart)));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => restyle(pageColours));
addEventListener("beforeprint", () => restyle((chart) => ({ width: PRINTED_WIDTH, height: chart.clientHeight })));
addEventListener("afterprint", () => restyle(() => ({ width: null, autosize: true })));

await Promise.all(charts.map(draw));
const timelines = charts.filter((chart) => chart.layout.xaxis?.type === "date");
if (timelines.length) shareZoom(timelines, document.querySelector(".zoom"));
