// A page: it draws scenes, and asks a channel for the next. Its parts each have an `update(scene)`.

const PANELS = {}; // each kind's class, from web/panels
const UPLOAD_PIECE_BYTES = 4 << 20;

/**
 * Draws `opening`, a {scene, message}, in `root`. `connect(channel)` then makes the page live.
 *
 * plotly: a promise of plotly.js.
 * course: the page fills the window, and owns its address and history.
 * home: the start page's address.
 * kernelState: async, gives "alive" or "gone", and fails while the server cannot be reached.
 * frozen: the channel has only precomputed scenes, so what needs a kernel is left out.
 */
function mount(root, opening, options) {
  return new Page(root, opening, options);
}

class Page {
  constructor(root, opening, options) {
    Object.assign(this, { root, options, scene: null, Plotly: null, closing: new AbortController() });
    this.line = new Line(this);
    this.address = options.course && !options.frozen ? address(this) : null;
    this.alerts = alerts(this);
    this.player = player(this);
    this.board = new Board(this);
    const parts = { header: header(this), reader: reader(this), controls: controls(this), equations: equations(this),
      status: statusLine(this), tools: tools(this), guide: guide(this) };
    this.parts = [...Object.values(parts), this.board];
    root.classList.add("rv-page", options.course ? "rv-course" : "rv-embedded", "rv-loading");
    // JupyterLab would take the arrow keys from the sliders.
    root.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
    root.dataset.lmSuppressShortcuts = true;
    root.append(parts.header.element, parts.reader.element,
      h("div.rv-side", {}, parts.controls.element, parts.equations.element),
      h("div.rv-stage", {}, this.board.readout, this.board.panels, parts.status.element, parts.tools.element, parts.guide.element),
      this.alerts.element, definitions(this));
    if (opening) this.take(opening);
    Promise.resolve(options.plotly).then((Plotly) => {
      this.Plotly = Plotly;
      this.draw();
    }, () => this.say("The plotting library did not load. Reload the page."));
  }

  connect(channel) {
    this.line.connect(channel, { do: "hello", query: this.scene?.query ?? (this.options.course ? location.search : "") });
  }

  // A waiting message gives way to a later one in the same `slot`.
  ask(message, slot) {
    if (message.do !== "seek") this.say("");
    const reply = this.line.ask(message, slot);
    this.address?.update();
    return reply;
  }

  change(settings) {
    return this.ask({ do: "change", settings }, `change ${Object.keys(settings)}`);
  }

  // The changes that have not been answered yet.
  get wanted() {
    return Object.assign({}, ...this.line.unanswered.map((message) => message.settings));
  }

  // A move that Back undoes. A lesson's first opening can take seconds, so the page dims meanwhile.
  async navigate(message) {
    this.address?.push();
    this.root.ariaBusy = true;
    await this.ask(message);
    this.root.ariaBusy = null;
    this.address?.write(); // at once: Back would leave the new entry as a copy of the old
  }

  async upload(file) {
    this.say(`Reading ${file.name}…`);
    try {
      for (let start = 0; start === 0 || start < file.size; start += UPLOAD_PIECE_BYTES) {
        const piece = await base64Of(file.slice(start, start + UPLOAD_PIECE_BYTES));
        const { message } = await this.line.ask({ do: "upload", name: file.name, start, size: file.size, piece });
        if (message) return;
      }
      this.say("");
    } catch {
      this.say(`The browser could not read ${file.name}.`);
    }
  }

  async download(wanted) {
    const { download, content } = await this.ask({ do: "download", ...wanted });
    if (download) save(download, new Blob([bytesOf(content)]));
  }

  say(text) {
    this.alerts.say(text);
  }

  // Takes in a reply. Its scene holds what has changed, where a panel may be just "same".
  take({ scene, message }) {
    if (message) this.say(message);
    if (!scene) return;
    const before = this.scene?.panels ?? {};
    const panels = Object.entries(scene.panels ?? before).map(([name, panel]) => [name, panel === "same" ? before[name] : panel]);
    this.scene = { ...this.scene, ...scene, panels: Object.fromEntries(panels) };
    this.player.arrived(this.scene);
    this.address?.update();
    this.drawSoon();
  }

  // At once, but not twice for one frame of the screen.
  drawSoon() {
    if (this.drewThisFrame) return void (this.outdated = true);
    [this.drewThisFrame, this.outdated] = [true, false];
    requestAnimationFrame(() => {
      this.drewThisFrame = false;
      if (this.outdated) this.drawSoon();
    });
    this.draw();
  }

  draw() {
    if (!this.scene || this.closing.signal.aborted) return;
    this.root.classList.remove("rv-loading");
    for (const part of this.parts) part.update(this.scene);
    if (this.Plotly) this.root.dispatchEvent(new CustomEvent("riskviz-drawn", { bubbles: true, detail: this.scene }));
  }

  // Listens beyond the page's own elements, until the page is disposed of.
  listen(target, type, listener) {
    target.addEventListener(type, listener, { signal: this.closing.signal });
  }

  whenDisposed(action) {
    this.closing.signal.addEventListener("abort", action);
  }

  dispose() {
    this.closing.abort();
  }
}
