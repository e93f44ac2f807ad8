// One plotly figure in a page's theme, with its title and legend in HTML, which wraps.

const INK = "#1c2230";
const ON_DARK = { [INK]: "#e6e9ef", "#0072b2": "#3d9fe0" };
const GLYPHS = { circle: "●", square: "■", diamond: "◆", "triangle-up": "▲", "triangle-down": "▼", x: "✖",
  cross: "✚", star: "★", "circle-open": "○", "square-open": "□", "diamond-open": "◇", "star-open": "☆",
  "triangle-up-open": "△", "x-thin": "×", "line-ns": "|", "line-ns-open": "|" };
const DASHES = { solid: [9], dot: [2, 5], dash: [8, 14], dashdot: [8, 10, 12, 14] }; // where each stroke and gap ends
const CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false, showTips: false };

const isDark = () => (document.documentElement.dataset.rvTheme ??
  (document.body.dataset.jpThemeLight === "false" ? "dark" : "light")) === "dark";
const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

// Python's JSON may spell NaN and Infinity, which JavaScript's may not.
const parse = (text, revive) =>
  JSON.parse(text.replace(/("(?:[^"\\]|\\.)*")|NaN|-?Infinity/g, (_, string) => string ?? "null"), revive);

function unpack(text, buffers, dark) {
  return parse(text, (key, value) => {
    if (dark && typeof value === "string" && /color$/.test(key)) return ON_DARK[value] ?? value;
    if (value?.buffer === undefined) return value;
    const { buffer, byteOffset, byteLength } = buffers[value.buffer];
    const array = new Float64Array(buffer.slice(byteOffset, byteOffset + byteLength));
    const [rows, columns] = value.shape;
    if (columns === undefined) return array;
    return Array.from({ length: rows }, (_, i) => array.subarray(i * columns, (i + 1) * columns));
  });
}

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

class Plot {
  constructor(Plotly, name, actions) {
    Object.assign(this, { Plotly, name, actions });
    this.title = h("h3");
    this.legend = h("ul.rv-legend");
    this.canvas = h("div", { "aria-hidden": "true" });
    this.cursor = h("i.rv-cursor");
    this.frame = h("div.rv-frame", { role: "img" }, this.canvas, this.cursor);
    const formats = ["svg", "png", ...(actions.csv ? ["csv"] : [])];
    const downloads = menu("↓", { "aria-label": `Download the ${name} figure`, title: "Download" },
      formats.map((format) => button(format.toUpperCase(), () => this.download(format))));
    this.element = h("figure", {}, h("figcaption", {}, this.title, downloads, this.legend), this.frame);
    this.resizing = new ResizeObserver(() => this.size !== this.measure().join() && this.draw());
    this.resizing.observe(this.frame);
    this.listenForPokes();
  }

  measure() {
    return [this.frame.clientWidth, this.frame.clientHeight];
  }

  // Text first and `draw` after, so that a page of plots is laid out once.
  set(panel) {
    this.panel = panel;
    setText(this.title, panel.title);
    const named = panel.spec.data.filter((t) => t.name && t.showlegend !== false && t.visible !== false)
      .sort((a, b) => (a.legendrank ?? 1000) - (b.legendrank ?? 1000));
    const looks = named.map((t) => [t.name, t.line, t.marker?.symbol, typeof t.marker?.color === "string" && t.marker.color]);
    fill(this.legend, looks, () => named.map((trace) => h("li", {}, swatch(trace), unescaped(trace.name))));
    this.frame.ariaLabel = panel.title + (this.pokable ? ". Arrow keys aim, and Enter adds a point." : "");
    this.frame.classList.toggle("rv-clickable", Boolean(this.pokable || panel.pick));
  }

  draw([width, height] = this.measure()) {
    if (!this.panel || width < 20 || height < 20) return;
    this.size = [width, height].join();
    const { data, layout } = this.panel.spec;
    const drawnAs = this.drawnAs;
    this.drawnAs = [this.size, isDark(), outline(this.panel.spec)].join();
    if (this.drawnAs === drawnAs) return retrace(this.canvas, data);

    const em = parseFloat(getComputedStyle(this.frame).fontSize);
    const size = width < 30 * em || height < 14 * em ? 0.88 * em : em;
    const axis = (given, standoff) => ({ fixedrange: true, ticklabelstandoff: 3, ...given, title: { ...given.title, standoff, font: { size } } });
    const titled = (given) => (given.title?.text ? 1.5 * size : 0);
    const first = !this.canvas.on;
    this.Plotly.react(this.canvas, data, {
      margin: { l: 3.3 * size + titled(layout.yaxis), r: 18, t: 8, b: 1.8 * size + titled(layout.xaxis) },
      hovermode: this.pokable ? false : "closest",
      ...layout,
      width, height, title: undefined, showlegend: false, dragmode: false,
      xaxis: axis(layout.xaxis, 4), yaxis: axis(layout.yaxis, 4),
      paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
      font: { family: '-apple-system, "Segoe UI", Roboto, Arial, sans-serif', size, color: isDark() ? ON_DARK[INK] : INK },
    }, CONFIG);
    if (!first) return;
    this.canvas.on("plotly_click", ({ points: [point] }) =>
      this.panel.pick && this.actions.pick?.(this.name, point.curveNumber, point.pointNumber));
  }

  allowPokes(allowed) {
    this.pokable = allowed;
    this.frame.role = allowed ? "application" : "img";
    if (allowed) this.frame.tabIndex = 0;
  }

  listenForPokes() {
    const aim = [0.5, 0.5];
    const axes = () => [this.canvas._fullLayout.xaxis, this.canvas._fullLayout.yaxis];
    const poke = (shares) => {
      if (!this.pokable || shares.some((share) => share < 0 || share > 1)) return;
      this.actions.poke(...axes().map((axis, i) => axis.p2d(shares[i] * axis._length)));
    };
    this.frame.addEventListener("click", (event) => {
      const box = this.frame.getBoundingClientRect();
      const pixels = [event.clientX - box.left, event.clientY - box.top];
      poke(axes().map((axis, i) => (pixels[i] - axis._offset) / axis._length));
    });
    const showAim = () => {
      const [left, top] = axes().map((axis, i) => `${axis._offset + aim[i] * axis._length}px`);
      Object.assign(this.cursor.style, { left, top });
    };
    this.frame.addEventListener("focus", showAim);
    this.frame.addEventListener("keydown", (event) => {
      const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] }[event.key];
      if (move) aim[move[0]] = Math.min(1, Math.max(0, aim[move[0]] + 0.04 * move[1]));
      else if (event.key === "Enter" || event.key === " ") poke(aim);
      else return;
      showAim();
      event.preventDefault();
      event.stopPropagation();
    });
  }

  async download(format) {
    if (format === "csv") return this.actions.csv(this.name);
    const figure = this.panel.onPaper().spec;
    const image = await this.Plotly.toImage(figure, { format, width: 1000, height: 600, scale: format === "png" ? 2 : 1 });
    save(`riskviz-${this.name}.${format}`, await (await fetch(image)).blob());
  }

  dispose() {
    this.resizing.disconnect();
    this.Plotly.purge(this.canvas);
  }
}
