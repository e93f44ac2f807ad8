// A scene's sentence, scores, panels and things to try. The live page and the handout share it.

class Sheet {
  constructor() {
    this.element = h("figure");
  }

  set({ title, header, rows }) {
    const row = (tag) => (cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));
    fill(this.element, [title, header, rows], () => [
      h("figcaption", {}, h("h3", {}, title)),
      h("div.rv-sheet", { tabindex: 0, role: "region", "aria-label": title },
        h("table", {}, header.length > 0 && h("thead", {}, row("th")(header)), h("tbody", {}, rows.map(row("td"))))),
    ]);
  }
}

class Board {
  constructor(Plotly, actions = {}) {
    Object.assign(this, { Plotly, actions, cells: new Map(), packed: new Map(), dirty: new Set() });
    this.notice = h("strong.rv-notice");
    this.sentence = h("span");
    this.scores = h("div.rv-scores");
    this.readout = h("div.rv-readout", {},
      h("p.rv-sentence", { role: "status", tabindex: 0 }, this.notice, " ", this.sentence), this.scores);
    this.panels = h("div.rv-panels");
    this.guide = h("div.rv-guide", { tabindex: 0, role: "region", "aria-label": "Things to try" });
    this.themes = new MutationObserver(() => {
      this.dirty = new Set(this.packed.keys());
      if (this.scene) this.draw();
    });
    this.themes.observe(document.documentElement, { attributeFilter: ["data-rv-theme"] });
    this.themes.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  }

  // Takes a scene in. Several may arrive between two calls of `draw`.
  accept(scene, buffers) {
    this.scene = scene;
    for (const name of this.packed.keys()) if (!scene.present.includes(name)) this.packed.delete(name);
    let used = 0;
    for (const [name, text, count] of scene.panels) {
      this.packed.set(name, [text, buffers.slice(used, (used += count))]);
      this.dirty.add(name);
    }
  }

  draw() {
    const { scene } = this;
    if (this.key !== scene.key + scene.grid) this.arrange(scene);
    setText(this.notice, scene.notice);
    setText(this.sentence, scene.sentence);
    fill(this.scores, scene.scores, () => scene.scores.map(([label, text, was]) =>
      h("div", {}, h("span", {}, label), h("strong", {}, text), was != null && h("small", {}, `pinned ${was}`))));
    fill(this.guide, [scene.tries, scene.challenges], () => [
      scene.tries.length > 0 && h("section", {}, h("h3", {}, "Try this"), h("ul", {}, scene.tries.map((text) => h("li", {}, text)))),
      scene.challenges?.length > 0 && h("section.rv-challenges", {}, h("h3", {}, "Challenge"), h("ul", {},
        scene.challenges.map(([text, solved]) => h(solved ? "li.rv-solved" : "li", {}, solved && h("b", {}, "Solved: "), text)))),
    ]);
    const plots = [...this.cells].map(([name, cell]) => this.update(name, cell)).filter((panel) => panel?.draw);
    const sizes = plots.map((plot) => plot.measure());
    plots.forEach((plot, i) => plot.draw(sizes[i]));
    this.dirty.clear();
  }

  arrange({ key, grid }) {
    this.clear();
    this.key = key + grid;
    const rows = grid.map((row) => row.trim().split(/\s+/));
    this.panels.style.setProperty("--areas", grid.map((row) => `"${row}" "${row}"`).join(" "));
    this.panels.style.setProperty("--columns", rows[0].length);
    this.panels.style.setProperty("--rows", rows.length);
    for (const name of new Set(rows.flat())) {
      const element = h("div.rv-cell", { "data-panel": name, style: `--area: ${name}` });
      this.cells.set(name, { element });
      this.panels.append(element);
      this.dirty.add(name);
    }
  }

  // Returns the cell's panel if it has changed.
  update(name, cell) {
    const { study, poke } = this.scene;
    const packed = this.packed.get(name);
    // An outdated study stays, dimmed, while its successor runs. One that waits for a click goes.
    if (!packed && cell.panel && !(study?.running && !study.button)) this.empty(cell);
    cell.element.classList.toggle("rv-pending", !packed);
    cell.element.dataset.waiting = packed || !study ? "" : study.running ? `${study.label}…` : `Press “${study.button}”.`;
    if (!packed || !this.dirty.has(name)) return;
    const content = { ...unpack(...packed, isDark()), onPaper: () => unpack(...packed, false) };
    if (cell.panel instanceof Plot !== Boolean(content.spec)) this.empty(cell);
    if (!cell.panel) {
      cell.panel = content.spec ? new Plot(this.Plotly, name, this.actions) : new Sheet();
      cell.panel.allowPokes?.(poke?.[0] === name);
      cell.element.append(cell.panel.element);
    }
    cell.panel.set(content);
    return cell.panel;
  }

  empty(cell) {
    cell.panel?.dispose?.();
    cell.panel = null;
    cell.element.replaceChildren();
  }

  clear() {
    this.cells.forEach((cell) => this.empty(cell));
    this.cells.clear();
    this.panels.replaceChildren();
  }

  dispose() {
    this.clear();
    this.themes.disconnect();
  }
}
