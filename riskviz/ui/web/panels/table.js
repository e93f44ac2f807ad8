// Rows of text. A table that nearly fits is set smaller, so that it shows whole.

const SMALLEST_TABLE = 0.76;

PANELS.table = class {
  constructor() {
    this.title = h("h3");
    this.table = h("table");
    this.sheet = h("div.rv-sheet", { tabindex: 0, role: "region" }, this.table);
    this.element = h("figure", {}, h("figcaption", {}, this.title), this.sheet);
    this.resizing = new ResizeObserver(() => requestAnimationFrame(() => this.shrink(1)));
    this.resizing.observe(this.element);
  }

  set({ title, titleHtml, header, rows }) {
    const row = (tag) => (cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));
    setHtml(this.title, titleHtml);
    this.sheet.ariaLabel = title;
    fill(this.table, [header, rows], () => [header.length > 0 && h("thead", {}, row("th")(header)), h("tbody", {}, rows.map(row("td")))]);
  }

  // Never larger again, or the text would pulse during Play.
  measure() {
    this.shrink(this.scale ?? 1);
  }

  shrink(from) {
    const { sheet } = this;
    for (this.scale = from; ; this.scale -= 0.04) {
      this.table.style.fontSize = `${this.scale}em`;
      const whole = sheet.scrollHeight <= sheet.clientHeight && sheet.scrollWidth <= sheet.clientWidth;
      if (whole || this.scale < SMALLEST_TABLE + 0.01) return;
    }
  }

  dispose() {
    this.resizing.disconnect();
  }
};
