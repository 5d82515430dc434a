const darkness = matchMedia("(prefers-color-scheme: dark)");
const touch = matchMedia("(pointer: coarse)").matches;
const charts = [...document.querySelectorAll(".chart")];

function pageColours() {
  const { color, backgroundColor } = getComputedStyle(document.body);
  return { "font.color": color, "hoverlabel.font.color": color, "hoverlabel.bgcolor": backgroundColor };
}

for (const chart of charts) {
  const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
  const { color, backgroundColor, fontFamily } = getComputedStyle(document.body);
  layout.font = { color, family: fontFamily };
  layout.hoverlabel = { bgcolor: backgroundColor, font: { color } };
  // A finger on a chart should scroll the page.
  if (touch) layout.dragmode = false;
  Plotly.newPlot(chart, data, layout, { responsive: true, displayModeBar: false });
}

darkness.addEventListener("change", () => charts.forEach((chart) => Plotly.relayout(chart, pageColours())));
