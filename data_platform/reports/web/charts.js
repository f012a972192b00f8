"use strict";

const embedded = JSON.parse(document.getElementById("embedded").textContent);

// Plotly reads tags and links in any label. Only the templates that we write may hold them.
const NOT_DATA = new Set(["hovertemplate", "texttemplate", "geojson"]);

function asText(value) {
  if (typeof value === "string") {
    return value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  }
  if (Array.isArray(value)) return value.map(asText);
  if (value === null || typeof value !== "object") return value;
  const entries = Object.entries(value);
  return Object.fromEntries(entries.map(([key, v]) => [key, NOT_DATA.has(key) ? v : asText(v)]));
}

function draw(card, { traces, layout }, config = {}) {
  const axis = { automargin: true, fixedrange: true, zeroline: false, gridcolor: "#e9edf2" };
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#566373" };
  const styled = {
    height: 340,
    font,
    margin: { l: 8, r: 12, t: 8, b: 8, pad: 4 },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hoverlabel: { bgcolor: "white", bordercolor: "#c3ccd7", font: { ...font, color: "#17212e" } },
    dragmode: false,
    ...layout,
    xaxis: { ...axis, showgrid: false, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
  const chart = card.querySelector(".chart");
  chart.style.height = `${styled.height}px`;
  const options = { responsive: true, displayModeBar: false, ...config };
  return Plotly.react(chart, asText(traces), asText(styled), options);
}

for (const [id, charts] of Object.entries(embedded.charts)) {
  const card = document.getElementById(id);
  const choice = card.querySelector("select");
  const show = () => draw(card, charts[choice?.selectedIndex ?? 0]);
  choice?.addEventListener("change", show);
  // One at a time, so that the page answers while a long row of charts is drawn.
  if (charts.length) setTimeout(show);
}
