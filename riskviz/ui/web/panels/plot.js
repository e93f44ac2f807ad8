// One plotly figure in the page's theme, with its title and legend in HTML.

const INK = "#1c2230";
const ON_DARK = { [INK]: "#e6e9ef", "#0072b2": "#3d9fe0" };
const CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false, showTips: false };
const AIM_KEYS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, 1], ArrowDown: [1, -1] };

// A copy for plotly, which writes in what it is given: with its arrays as numbers, in this theme.
function unpack(value, dark, key = "") {
  if (typeof value === "string") return (dark && key.endsWith("color") && ON_DARK[value]) || value;
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((each) => unpack(each, dark, key));
  if ("bdata" in value) return arrayOf(value);
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, unpack(each, dark, name)]));
}

PANELS.plot = class {
  constructor(page, name) {
    Object.assign(this, { page, name, pokable: !page.options.frozen && page.scene.poke?.panel === name });
    this.title = h("h3");
    this.legend = h("ul.rv-legend");
    this.canvas = h("div", { "aria-hidden": "true" });
    this.frame = h("div.rv-frame", this.pokable ? { role: "application", tabindex: 0 } : { role: "img" }, this.canvas);
    const formats = page.options.frozen ? ["svg", "png"] : ["svg", "png", "csv"];
    const downloads = menu("↓", { "aria-label": `Download the ${name} figure`, title: "Download" }, formats.map((format) =>
      button(format.toUpperCase(), () => {
        closeMenu(downloads);
        this.download(format);
      })));
    this.element = h("figure", {}, h("figcaption", {}, this.title, downloads, this.legend), this.frame);
    this.resizing = new ResizeObserver(() => {
      const drawnAt = String(this.size);
      this.measure();
      if (String(this.size) !== drawnAt) this.draw();
    });
    this.resizing.observe(this.frame);
    if (this.pokable) this.listenForPokes();
  }

  set(content) {
    this.content = content;
    this.spec = unpack(content.spec, isDark());
    this.spec.data = this.spec.data.map(neverEmpty);
    this.outline = outline(this.spec);
    setHtml(this.title, content.titleHtml);
    fillLegend(this.legend, this.spec.data);
    this.frame.ariaLabel = content.title + (this.pokable ? ". Arrow keys aim, and Enter adds a point." : "");
    this.picks = content.pick && !this.page.options.frozen;
    this.frame.classList.toggle("rv-clickable", this.pokable || this.picks);
  }

  measure() {
    this.size = [this.frame.clientWidth, this.frame.clientHeight];
  }

  draw() {
    const [width, height] = this.size;
    if (width < 20 || height < 20) return;
    const { data, layout } = this.spec;
    const drawnAs = this.drawnAs;
    this.drawnAs = [this.size, isDark(), this.outline].join();
    if (this.drawnAs === drawnAs) return retrace(this.canvas, data);

    const em = parseFloat(getComputedStyle(this.frame).fontSize);
    const size = width < 30 * em || height < 14 * em ? 0.88 * em : em;
    // Plotly sets powers of ten a quarter larger than other ticks.
    const powers = (given) => given.exponentformat === "power" && given.dtick > 0 && !given.tickformat && !given.tickvals;
    const axis = (given) => ({ fixedrange: true, ticklabelstandoff: 3, tickfont: { size: powers(given) ? size / 1.25 : size },
      ...given, title: { ...given.title, standoff: powers(given) ? 10 : 4, font: { size } } });
    const titled = (given) => (given.title?.text ? 1.5 * size : 0);
    this.page.Plotly.react(this.canvas, data, {
      margin: { l: 3.3 * size + titled(layout.yaxis), r: 18, t: 8, b: 1.8 * size + titled(layout.xaxis) },
      hovermode: this.pokable ? false : "closest",
      ...layout,
      width, height, title: undefined, showlegend: false, dragmode: false,
      xaxis: axis({ nticks: width < 22 * em ? 4 : 0, ...layout.xaxis }), yaxis: axis(layout.yaxis),
      paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
      font: { family: '-apple-system, "Segoe UI", Roboto, Arial, sans-serif', size, color: isDark() ? ON_DARK[INK] : INK },
    }, CONFIG);
    if (drawnAs) return;
    this.canvas.on("plotly_click", ({ points: [point] }) =>
      this.picks && this.page.ask({ do: "pick", panel: this.name, trace: point.curveNumber, point: point.pointNumber }));
  }

  // A place is given as its shares of the two axes, from the bottom left.
  listenForPokes() {
    const aim = [0.5, 0.5];
    const cursor = h("i.rv-cursor");
    // Behind glass, since plotly would follow a tap with a second click of its own.
    this.frame.append(h("div.rv-glass"), cursor);
    const poke = (shares) => {
      if (shares.some((share) => share < 0 || share > 1)) return;
      const [x, y] = valuesAt(this.canvas, shares);
      this.page.ask({ do: "poke", x, y });
    };
    this.frame.addEventListener("click", ({ clientX, clientY }) => {
      const { left, top } = this.frame.getBoundingClientRect();
      const area = plotArea(this.canvas);
      poke([(clientX - left - area.left) / area.width, 1 - (clientY - top - area.top) / area.height]);
    });
    const showAim = () => {
      const { left, top, width, height } = plotArea(this.canvas);
      Object.assign(cursor.style, { left: `${left + aim[0] * width}px`, top: `${top + (1 - aim[1]) * height}px` });
    };
    this.frame.addEventListener("focus", showAim);
    this.frame.addEventListener("keydown", (event) => {
      const [axis, way] = AIM_KEYS[event.key] ?? [];
      if (way) aim[axis] = Math.min(1, Math.max(0, aim[axis] + 0.04 * way));
      else if (event.key === "Enter" || event.key === " ") poke(aim);
      else return;
      showAim();
      event.preventDefault();
      event.stopPropagation();
    });
  }

  async download(format) {
    if (format === "csv") return this.page.download({ panel: this.name });
    const size = { width: 1000, height: 600, scale: format === "png" ? 2 : 1 };
    const image = await this.page.Plotly.toImage(unpack(this.content.spec, false), { format, ...size });
    save(`riskviz-${this.name}.${format}`, await (await fetch(image)).blob());
  }

  dispose() {
    this.resizing.disconnect();
    this.page.Plotly.purge(this.canvas);
  }
};
