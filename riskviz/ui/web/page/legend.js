// A plot's legend, in HTML, which wraps where plotly's own would cover the data.

const GLYPHS = { circle: "●", square: "■", diamond: "◆", "triangle-up": "▲", "triangle-down": "▼", x: "✖",
  cross: "✚", star: "★", "circle-open": "○", "square-open": "□", "diamond-open": "◇", "star-open": "☆",
  "triangle-up-open": "△", "x-thin": "×", "line-ns": "|", "line-ns-open": "|" };
const DASHES = { solid: [9], dot: [2, 5], dash: [8, 14], dashdot: [8, 10, 12, 14] }; // where each stroke and gap ends

const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

function swatch({ mode, line, marker, fillcolor, opacity }) {
  const element = h("i", { "aria-hidden": "true" });
  const colour = typeof marker?.color === "string" ? marker.color : "currentColor";
  if (fillcolor) element.style.cssText = `background: ${fillcolor}; height: .8em; width: 1.3em`;
  else if (mode?.includes("lines")) {
    const strokes = (DASHES[line?.dash ?? "solid"] ?? DASHES.dash).map((end, i) => `${i % 2 ? "transparent" : line?.color} 0 ${end}px`);
    element.style.cssText = `background: repeating-linear-gradient(90deg, ${strokes}); height: 3px; width: 1.7em`;
  } else {
    element.textContent = GLYPHS[marker?.symbol] ?? (marker?.symbol?.endsWith?.("open") ? "○" : mode ? "●" : "■");
    element.style.color = colour;
    if (marker?.line?.color) element.style.textShadow = `0 0 2px ${marker.line.color}, 0 0 2px ${marker.line.color}`;
  }
  element.style.opacity = opacity ?? 1;
  return element;
}

function fillLegend(list, traces) {
  const named = traces.filter((t) => t.name && t.showlegend !== false && t.visible !== false)
    .sort((a, b) => (a.legendrank ?? 1000) - (b.legendrank ?? 1000));
  const looks = named.map((t) => [t.name, t.line, t.marker?.symbol, typeof t.marker?.color === "string" && t.marker.color]);
  fill(list, looks, () => named.map((trace) => h("li", {}, swatch(trace), unescaped(trace.name))));
}
