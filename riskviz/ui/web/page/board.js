// A scene's sentence, scores and panels.

class Board {
  constructor(page) {
    Object.assign(this, { page, cells: new Map() });
    this.notice = h("strong.rv-notice");
    this.sentence = h("span");
    this.scores = h("div.rv-scores");
    this.readout = h("div.rv-readout", {},
      h("p.rv-sentence", { role: "status", tabindex: 0 }, this.notice, " ", this.sentence), this.scores);
    this.panels = h("div.rv-panels");
    const themes = new MutationObserver(() => {
      for (const cell of this.cells.values()) cell.content = null;
      page.draw();
    });
    themes.observe(document.documentElement, { attributeFilter: ["data-rv-theme"] });
    themes.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
    page.whenDisposed(() => {
      this.clear();
      themes.disconnect();
    });
  }

  update(scene) {
    if (this.key !== scene.key + scene.grid) this.arrange(scene);
    setText(this.notice, scene.notice);
    this.readout.parentElement.dataset.notice = scene.notice;
    setHtml(this.sentence, scene.sentenceHtml);
    fill(this.scores, scene.scores.map(({ labelHtml, was }) => [labelHtml, was === null]), () => scene.scores.map(({ labelHtml, was }) =>
      h("div", {}, h("span", {}, markup("span", labelHtml)), h("strong"), was !== null && h("small"))));
    scene.scores.forEach(({ text, was }, i) => {
      const [, now, pinned] = this.scores.children[i].children;
      setText(now, text);
      if (pinned) setText(pinned, `pinned ${was}`);
    });
    // All text first and all drawing after, so that the page is laid out once.
    const changed = [...this.cells].filter(([name, cell]) => this.fillCell(name, cell, scene));
    for (const [, { panel }] of changed) panel.measure?.();
    for (const [, { panel }] of changed) panel.draw?.();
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
    }
  }

  // Says whether the cell's panel has changed.
  fillCell(name, cell, { panels, study }) {
    const content = panels[name]?.kind === "plot" && !this.page.Plotly ? undefined : panels[name];
    // An outdated study stays, dimmed, while its successor runs. One that waits for a click goes.
    if (content ? content.kind !== cell.kind : cell.panel && !(study?.running && !study.button)) this.empty(cell);
    cell.element.classList.toggle("rv-pending", !content);
    if (!content) {
      const awaited = !study ? "" : study.running ? `${study.label}…` : `Press “${study.button}”.`;
      cell.element.dataset.waiting = panels[name] ? "Loading the plots…" : awaited;
    }
    if (!content || content === cell.content) return false;
    if (!cell.panel) {
      Object.assign(cell, { kind: content.kind, panel: new PANELS[content.kind](this.page, name) });
      cell.element.append(cell.panel.element);
    }
    cell.panel.set((cell.content = content));
    return true;
  }

  empty(cell) {
    cell.panel?.dispose?.();
    cell.panel = cell.content = cell.kind = null;
    cell.element.replaceChildren();
  }

  clear() {
    this.cells.forEach((cell) => this.empty(cell));
    this.cells.clear();
    this.panels.replaceChildren();
  }
}
