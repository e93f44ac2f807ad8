// The live stage: draws the kernel's scenes, and tells it what the visitor does.

// plotly.js is 5 MB, so a page takes it once: from the dashboard's template, or from the kernel.
function loadPlotly(model) {
  return (globalThis.riskvizPlotly ??= new Promise((resolve, reject) => {
    model.on("msg:custom", ({ plotly }, buffers) => {
      if (!plotly) return;
      const source = URL.createObjectURL(new Blob([buffers[0]], { type: "text/javascript" }));
      import(source).then(() => resolve(globalThis.Plotly), reject).finally(() => URL.revokeObjectURL(source));
    });
    model.send({ do: "plotly" });
  }));
}

export default {
  render({ model, el }) {
    const send = (message, buffers) => model.send(message, undefined, buffers);
    const text = h("span");
    const toast = h("div.rv-toast", { role: "alert", hidden: true }, text, button("Dismiss", () => say("")));
    const say = (message) => {
      setText(text, message);
      toast.hidden = !message;
    };
    const board = new Board(null, {
      csv: (panel) => send({ do: "csv", panel }),
      poke: (x, y) => send({ do: "poke", x, y }),
      pick: (panel, trace, point) => send({ do: "pick", panel, trace, point }),
    });
    const playing = player(send);
    const status = statusLine(send);
    const tools = [playing, uploadTool(send, say), studyTool(send), { element: h("div.rv-gap") },
      pinTool(send), takeAwayTool(send), shareTool()];
    el.classList.add("rv-stage", "rv-loading");
    el.append(board.readout, board.panels, status.element, h("div.rv-tools", {}, tools.map((tool) => tool.element)), board.guide, toast);

    let queued = false;
    const draw = () => {
      queued = false;
      if (!board.Plotly || !board.scene) return;
      el.classList.remove("rv-loading");
      el.closest(".rv-page")?.removeAttribute("aria-busy");
      document.getElementById("rv-loading")?.remove();
      for (const tool of [...tools, status]) tool.update?.(board.scene);
      board.draw();
      el.dispatchEvent(new CustomEvent("riskviz-drawn", { bubbles: true, detail: board.scene }));
    };
    const drawSoon = () => {
      if (!queued) requestAnimationFrame(draw);
      queued = true;
    };
    const receive = ({ scene, message, download }, buffers) => {
      if (message !== undefined) say(message);
      if (download) save(download, new Blob(buffers));
      if (!scene) return;
      if (board.scene && board.scene.query !== scene.query) say("");
      board.accept(scene, buffers);
      playing.arrived(scene);
      drawSoon();
    };
    model.on("msg:custom", receive);
    send({ do: "hello", query: location.search });
    loadPlotly(model).then((Plotly) => {
      board.Plotly = Plotly;
      drawSoon();
    }, () => say("The plotting library did not load. Reload the page."));
    return () => {
      model.off("msg:custom", receive);
      playing.stop();
      board.dispose();
    };
  },
};
