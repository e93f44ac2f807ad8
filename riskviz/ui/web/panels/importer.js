// The lab's import step: a file's own lines beside the table that they became.

PANELS.importer = class {
  static LABELS = {
    sheet: "sheet", header: "header line", separator: "separator", decimal: "decimal mark",
    dayfirst: "date order", encoding: "encoding", missing: "missing-value codes",
  };

  constructor(page) {
    this.page = page;
    const picker = h("input", { type: "file", hidden: true, onchange: async () => {
      if (picker.files[0]) await page.upload(picker.files[0]);
      picker.value = ""; // so that the same file can be chosen again
    } });
    this.options = h("div.rv-import-options", { role: "group", "aria-label": "Import options" });
    this.notes = h("ul.rv-import-notes", { tabindex: 0, "aria-label": "Notes on the table" });
    this.lines = this.pane("rv-import-lines", "The file's first lines");
    this.table = this.pane("rv-import-table", "The table");
    this.element = h("figure.rv-import", {},
      h("div.rv-drop", { hidden: page.options.frozen }, button("Upload a table", () => picker.click(), { class: "rv-primary" }), picker,
        h("span", {}, "or drop a CSV, TSV, text or xlsx file here")),
      this.options, this.notes, h("div.rv-import-panes", {}, this.lines.element, this.table.element));

    // The whole page takes a drop: a near miss would make the browser leave for the file.
    this.listening = new AbortController();
    for (const type of page.options.frozen ? [] : ["dragover", "dragleave", "drop"]) {
      page.root.addEventListener(type, (event) => this.drag(event), { signal: this.listening.signal });
    }
  }

  pane(kind, label) {
    const title = h("h3", {}, label);
    const body = h("div", { tabindex: 0, role: "region", "aria-label": label });
    return { title, body, element: h(`section.${kind}`, {}, title, body) };
  }

  drag(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    this.element.classList.toggle("rv-dropping", event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer.files[0]) this.page.upload(event.dataTransfer.files[0]);
  }

  // Reads the file again. An option of null is found automatically.
  read(options) {
    this.given = { ...this.given, ...options };
    this.page.change({ reading: this.given });
  }

  set({ title, columns, cells, notes, file }) {
    this.given = file?.given;
    this.options.hidden = !file;
    this.lines.element.hidden = !file?.lines.length;
    this.table.element.hidden = !columns.length;
    this.notes.hidden = !notes.length;
    setText(this.table.title, title);

    const focused = this.options.contains(document.activeElement) && document.activeElement.name;
    fill(this.options, file && [file.given, file.chosen, file.choices], () => file && [
      ...Object.keys(this.constructor.LABELS).filter((name) => name in file.chosen || name in file.given)
        .map((name) => h("label", {}, this.constructor.LABELS[name], this.option(name, file))),
      Object.keys(file.given).length > 0 && button("All automatic", () => this.page.change({ reading: {} })),
    ]);
    if (focused) this.options.querySelector(`[name=${focused}]`)?.focus();

    fill(this.notes, notes, () => notes.map(({ text, remedies }, i) =>
      h(file?.refused && i === 0 ? "li.rv-refusal" : remedies.length ? "li.rv-open" : "li", {}, text,
        ...remedies.map(({ label, options }) => button(label, () => this.read(options))))));
    fill(this.lines.body, file?.lines, () => h("table", {}, ...(file?.lines ?? []).map((line, i, all) => this.line(line, all[i - 1]))));
    fill(this.table.body, [columns, cells], () => h("table", {},
      h("thead", {}, h("tr", {}, ...columns.map((column) => this.heading(column)))),
      h("tbody", {}, ...cells.map((row) => h("tr", {}, ...row.map((cell, i) =>
        h(`td.rv-is-${columns[i].role}.rv-is-${cell === null ? "missing" : columns[i].kind}`, {}, cell ?? "missing")))))));
  }

  option(name, { given, chosen, choices }) {
    const attributes = (parse) => ({ name, class: name in given && "rv-given", onchange: ({ target }) => this.read({ [name]: parse(target) }) });
    if (name === "header") {
      const found = chosen.header === false ? "none" : chosen.header;
      return h("input", { type: "number", min: 0, title: "0 if there is no header",
        placeholder: found == null ? "auto" : `auto: ${found}`, value: name in given ? Number(given.header) : null,
        ...attributes(({ value }) => (value === "" ? null : Number(value) || false)) });
    }
    if (name === "missing") {
      // A comma before a digit is a decimal mark.
      const codes = ({ value }) => value.replaceAll("−", "-").split(/;|,(?!\d)/).map((code) => code.trim()).filter(Boolean);
      return h("input", { placeholder: "such as -999; n/a", value: [given.missing ?? []].flat().join("; "), ...attributes(codes) });
    }
    const listed = new Map(choices[name]);
    if (name in given && !listed.has(given[name])) listed.set(given[name], String(given[name]));
    const found = name in given ? null : listed.get(chosen[name]) ?? chosen[name];
    const all = [[null, found == null ? "auto" : `auto: ${found}`], ...listed];
    return h("select", attributes((select) => all[select.selectedIndex][0]),
      ...all.map(([value, label]) => h("option", { selected: value === (given[name] ?? null) }, label)));
  }

  line([number, text, role], previous) {
    const afterGap = previous && number > previous[0] + 1;
    const asHeader = button(String(number), () => this.read({ header: number }), { title: `Use line ${number} as the header`, tabindex: -1 });
    return h(`tr.rv-is-${role || "unread"}`, { "data-after-gap": afterGap }, h("th", { scope: "row" }, asHeader),
      h("td", {}, role === "data" ? "" : role), h("td", {}, text.replaceAll("\t", " ⇥ ")));
  }

  heading({ name, role, kind, missing, counts }) {
    const tallest = Math.max(1, ...counts);
    const percent = 100 * missing;
    const share = percent > 0 && percent < 1 ? "<1" : percent > 99 && percent < 100 ? ">99" : Math.round(percent);
    return h(`th.rv-is-${role}`, { scope: "col" },
      h("b", { title: name }, name),
      h("small", {}, role === "feature" ? kind : `${kind} · ${role}`),
      h(missing ? "small.rv-gaps" : "small", {}, `${share}% missing`),
      h("div.rv-bars", { role: "img", "aria-label": `Histogram: ${counts.join(", ")}` },
        ...counts.map((count) => h("i", { style: `height: ${count && Math.max(6, (100 * count) / tallest)}%` }))));
  }

  dispose() {
    this.listening.abort();
  }
};
