"use strict";

const { calendar, forces, forceNames, types, antiSocial } = embedded.page;
const { places, outcomes, boroughs, lsoas } = embedded.page;
const BLUE = "#2563a8";
const ORANGE = "#cc6f14";
const SHADES = [[0, "#eef4fb"], [0.3, "#a9c9e8"], [0.65, "#4585c4"], [1, "#10325c"]];
const UNKNOWN = "–";

// Plotly would fetch a map of the world to draw beneath ours, even where it is hidden.
PlotlyGeoAssets.topojson.world_110m = { type: "Topology", objects: {}, arcs: [] };

const filters = document.querySelector(".filters");
const months = Object.keys(calendar);
const loaded = months.filter((month) => month in forces);
const everything = types.map((_, index) => index);
const crimesOnly = everything.filter((index) => types[index] !== antiSocial);
const kinds = [
  ["All reports", everything],
  ["All but anti-social behaviour", crimesOnly],
  ...types.map((name, index) => [name, [index]]),
];

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const pick = (counts, chosen) => sum(chosen.map((index) => counts[index]));
const total = (month, chosen) => sum(places[month].map(([, counts]) => pick(counts, chosen)));
const placed = (month, name, chosen) =>
  sum(places[month].filter(([place]) => place === name).map(([, counts]) => pick(counts, chosen)));
const whole = (number) => number.toLocaleString("en-GB");
const share = (part, all) => (all ? `${((100 * part) / all).toFixed(1)}%` : UNKNOWN);
const forcesOf = (month) => forces[month].map((force) => forceNames[force]).join(", ");

function card(id, note) {
  const found = document.getElementById(id);
  found.querySelector(".note").textContent = note;
  return found;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function showListing(where, headings, rows) {
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((cell, index) => element(tag, index ? "number" : "", cell)));
  const body = element("tbody", "", ...rows.map((row) => line("td", row)));
  const table = element("table", "", element("thead", "", line("th", headings)), body);
  const listing = Object.assign(element("div", "listing", table), { tabIndex: 0 });
  where.querySelector(".chart, .listing").replaceWith(listing);
}

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// Other forces record a few crimes in an area, and those alone would pass for a quiet month.
const isCovered = (area, month) => forces[month].includes(area.force);
const rateOf = (area, month) =>
  isCovered(area, month) && area.population ? (1000 * area.count) / area.population : null;

function showHeadlines({ month, chosen, label }) {
  const count = total(month, chosen);
  const before = months[months.indexOf(month) - 1];
  const comparable = before in forces && forcesOf(before) === forcesOf(month);
  const earlier = comparable ? total(before, chosen) : 0;
  const change = `${count < earlier ? "−" : "+"}${share(Math.abs(count - earlier), earlier)}`;
  const unlocated = placed(month, null, chosen);
  const all = total(month, everything);
  const nuisance = all - total(month, crimesOnly);
  const tiles = [
    [label, whole(count), forcesOf(month)],
    earlier
      ? ["Change", change, `from ${whole(earlier)} in ${calendar[before]}`]
      : ["Change", UNKNOWN, "no comparable month before"],
    [antiSocial, whole(nuisance), `${share(nuisance, all)} of all reports`],
    ["Without a location", share(unlocated, count), `${whole(unlocated)} of these reports`],
  ];
  const tile = ([name, value, note]) =>
    element("div", "", element("dt", "", name), element("dd", "value", value), element("dd", "note", note));
  document.querySelector(".headlines").replaceChildren(...tiles.map(tile));
}

function showBoroughs({ month, chosen, byRate }) {
  const rows = places[month]
    .filter(([name]) => name !== null)
    .map(([name, counts]) => {
      const area = { name, ...boroughs.find((one) => one.name === name), count: pick(counts, chosen) };
      return { ...area, rate: rateOf(area, month) };
    })
    .sort((a, b) => (byRate && (b.rate ?? -1) - (a.rate ?? -1)) || b.count - a.count);
  const mark = (row) => (row.force && !isCovered(row, month) ? " *" : "");
  const partial = rows.some(mark) ? " * Its own force is not loaded." : "";
  showListing(
    card("boroughs", `Reports by the loaded forces.${partial}`),
    ["Borough", "Reports", "Per 1,000 residents"],
    rows.map((row) => [row.name + mark(row), whole(row.count), row.rate?.toFixed(2) ?? UNKNOWN]),
  );
}

let lsoaAreas;

async function countedLsoas(month, chosen) {
  const areas = await (lsoaAreas ??= unpack(lsoas.areas).json());
  const grid = new Uint32Array(await unpack(lsoas.counts[month]).arrayBuffer());
  const count = (area, among) => sum(among.map((type) => grid[type * areas.length + area]));
  // Retired areas overlap those that replaced them, so they are drawn only while in use.
  return areas
    .map((area, index) => ({ ...area, count: count(index, chosen), unused: !count(index, everything) }))
    .filter((area) => area.vintage === areas[0].vintage || !area.unused);
}

function layer(areas, style) {
  const features = areas.map((area, id) => ({ type: "Feature", id: `${id}`, geometry: area.shape }));
  return {
    type: "choropleth",
    geojson: { type: "FeatureCollection", features },
    locations: features.map((feature) => feature.id),
    z: areas.map((area) => area.value ?? 0),
    customdata: areas.map((area) => [area.name, area.caption]),
    hovertemplate: "<b>%{customdata[0]}</b><br>%{customdata[1]}<extra></extra>",
    showscale: false,
    ...style,
  };
}

function extent(areas) {
  const numbers = areas.flatMap((area) => area.shape.coordinates.flat(3));
  const axis = (parity) => {
    const sorted = Float64Array.from(numbers.filter((_, index) => index % 2 === parity)).sort();
    return { range: [sorted[0] - 0.005, sorted.at(-1) + 0.005] };
  };
  return { lonaxis: axis(0), lataxis: axis(1), fitbounds: false };
}

function describe(area, { month, byRate }) {
  const rate = rateOf(area, month);
  const reports = `${whole(area.count)} reports`;
  if (!isCovered(area, month)) return { caption: `Its force is not loaded; ${reports} by others` };
  if (area.unused) return { caption: "No reports under this code" };
  const caption = rate === null ? reports : `${reports}, ${rate.toFixed(2)} per 1,000`;
  return { caption, value: byRate ? rate : area.count };
}

async function showMap(view) {
  const { month, chosen, byRate } = view;
  const outlined = boroughs.filter((borough) => borough.shape);
  if (!outlined.length) {
    card("map", "There is no map until LSOA boundaries are landed in crime/geography/.");
    return;
  }
  const byLsoa = view.byLsoa && month in lsoas.counts;
  const counted = byLsoa
    ? await countedLsoas(month, chosen)
    : outlined.map((borough) => ({ ...borough, count: placed(month, borough.name, chosen) }));
  if (view !== latestView) return;
  const areas = counted.filter((area) => area.shape).map((area) => ({ ...area, ...describe(area, view) }));
  const known = areas.filter((area) => area.value != null);
  const unknown = areas.filter((area) => area.value == null);
  // A few central areas would otherwise leave all others the same pale shade.
  const values = known.map((area) => area.value).sort((a, b) => a - b);
  const top = values[Math.round(0.97 * (values.length - 1))] || values.at(-1) || 1;
  const marker = { line: { color: "white", width: byLsoa ? 0 : 1 } };
  const plain = (colour) => [[0, colour], [1, colour]];
  const title = { text: byRate ? "Per 1,000 residents" : "Reports", side: "top" };
  const colorbar = { title, orientation: "h", thickness: 8, len: 190, lenmode: "pixels", outlinewidth: 0, x: 0, xanchor: "left", y: 0, yanchor: "top", nticks: 4 };
  const traces = [
    layer(unknown, { colorscale: plain("#dcdcd8"), marker }),
    layer(known, { colorscale: SHADES, zmin: 0, zmax: top, marker, showscale: true, colorbar }),
    layer(byLsoa ? outlined : [], {
      colorscale: plain("rgba(0,0,0,0)"),
      marker: { line: { color: "#44546a", width: 0.6 } },
      hoverinfo: "skip",
      hovertemplate: "",
    }),
  ].filter((trace) => trace.locations.length);
  const elsewhere = total(month, chosen) - sum(known.map((area) => area.count));
  const notes = [
    view.byLsoa && !byLsoa && "This month is too old for LSOA detail.",
    values.at(-1) > top && "The darkest shade includes all above it.",
    unknown.length && "Grey areas have no figure.",
    `Not shaded: ${whole(elsewhere)} reports with no location or in no shaded area.`,
  ];
  const where = card("map", notes.filter(Boolean).join(" "));
  const layout = {
    height: Math.min(560, 0.75 * where.clientWidth + 60),
    margin: { l: 0, r: 0, t: 0, b: 0 },
    geo: { visible: false, projection: { type: "mercator" }, ...extent(outlined) },
    dragmode: matchMedia("(pointer: fine)").matches && "pan",
    uirevision: "kept",
  };
  const buttons = { modeBarButtons: [["zoomInGeo", "zoomOutGeo", "resetGeo"]], displaylogo: false };
  await draw(where, { traces, layout }, { ...buttons, displayModeBar: true, scrollZoom: false });
}

// A total of other forces is no point on the same line.
const sameForces = (month) => loaded.filter((other) => forcesOf(other) === forcesOf(month)).length;
const usual = forcesOf(loaded.toSorted((a, b) => sameForces(a) - sameForces(b)).at(-1));
const unusual = loaded.filter((month) => forcesOf(month) !== usual);

function series(name, colour, form, valueOf) {
  const line = {
    name,
    x: months,
    y: months.map((month) => (month in forces && forcesOf(month) === usual ? valueOf(month) : null)),
    mode: "lines+markers",
    line: { color: colour, width: 2.5 },
    marker: { size: 5 },
    hovertemplate: `%{x|%B %Y}: %{y:${form}}<extra></extra>`,
  };
  const apart = {
    x: unusual,
    y: unusual.map(valueOf),
    customdata: unusual.map(forcesOf),
    mode: "markers",
    marker: { color: colour, symbol: "circle-open", size: 9 },
    showlegend: false,
    hovertemplate: `%{x|%B %Y}: %{y:${form}}<br>%{customdata}<extra></extra>`,
  };
  return [line, apart];
}

function overTime(where, month, yaxis) {
  const step = Math.ceil(months.length / Math.max(2, Math.floor(where.clientWidth / 100)));
  const line = { color: "#8793a1", width: 1, dash: "dot" };
  return {
    xaxis: { type: "date", tickformat: "%b %Y", tickvals: months.filter((_, i) => i % step === 0) },
    yaxis: { rangemode: "tozero", ...yaxis },
    shapes: [{ type: "line", x0: month, x1: month, yref: "paper", y0: 0, y1: 1, line }],
  };
}

function showTrend({ month, chosen }) {
  const crimes = chosen.filter((index) => crimesOnly.includes(index));
  const nuisance = chosen.filter((index) => !crimesOnly.includes(index));
  const lines = [[crimes.length === 1 ? types[crimes[0]] : "Crime", BLUE, crimes], [antiSocial, ORANGE, nuisance]];
  const traces = lines.flatMap(([name, colour, among]) => {
    // Types have been regrouped. Before one began and after it ended, it is unknown, not zero.
    const seen = loaded.filter((one) => total(one, among));
    const count = (one) => (seen[0] <= one && one <= seen.at(-1) ? total(one, among) : null);
    return seen.length ? series(name, colour, ",", count) : [];
  });
  const others = unusual.length ? " A ring marks a month with other forces loaded." : "";
  const where = card("trend", `Reports a month. Forces: ${usual}. A month that is not loaded is a gap.${others}`);
  return draw(where, { traces, layout: { ...overTime(where, month, {}), showlegend: true } });
}

function showUnlocated({ month, chosen }) {
  const part = (one) => (total(one, chosen) ? placed(one, null, chosen) / total(one, chosen) : null);
  const where = card("unlocated", "These reports count in every total, but are on no map.");
  const layout = overTime(where, month, { tickformat: ".1~%" });
  return draw(where, { traces: series("", BLUE, ".1%", part), layout });
}

function showOutcomes({ month, chosen }) {
  const rows = outcomes[month]
    .map(([name, counts]) => [name ?? "None published", pick(counts, chosen)])
    .filter(([, count]) => count)
    .sort((a, b) => b[1] - a[1]);
  const all = sum(rows.map(([, count]) => count));
  const where = card("outcomes", "The latest known. None is published for anti-social behaviour.");
  showListing(where, ["Outcome", "Reports", "Share"], rows.map(([name, n]) => [name, whole(n), share(n, all)]));
  where.querySelectorAll("td:first-child").forEach((cell, index) => {
    cell.classList.add("bar");
    cell.style.backgroundSize = `${(100 * rows[index][1]) / rows[0][1]}% 5px`;
  });
}

let latestView;

async function update() {
  const { month, type, level, measure } = filters.elements;
  const [label, chosen] = kinds[type.selectedIndex];
  const view = { month: month.value, label, chosen, byLsoa: level.value === "lsoa", byRate: measure.value === "rate" };
  latestView = view;
  filters.ariaBusy = "true";
  const parts = [showHeadlines, showBoroughs, showOutcomes, showTrend, showUnlocated, showMap];
  await Promise.all(parts.map((show) => show(view)));
  if (view === latestView) filters.ariaBusy = "false";
}

filters.elements.month.append(...loaded.toReversed().map((month) => new Option(calendar[month], month)));
filters.elements.type.append(...kinds.map(([label]) => new Option(label)));
filters.addEventListener("change", update);
update();
