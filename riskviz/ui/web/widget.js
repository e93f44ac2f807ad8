// The widget: joins a page to its kernel. It adopts the page that the server drew, if there is one.

// plotly.js is 5 MB, so a notebook takes it from the kernel once, for all its lessons.
function plotlyFrom(model) {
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
    const course = model.get("whole_course") && "voila" in document.body.dataset;
    const page = globalThis.riskvizPage ?? mount(el.appendChild(h("div")), null, { plotly: plotlyFrom(model), course });
    page.connect({
      send: (message) => model.send(message),
      listen: (hear) => model.on("msg:custom", hear),
      // After a failed attempt, Jupyter would wait for up to half a minute.
      reconnect() {
        const kernel = model.widget_manager?.kernel;
        if (kernel && kernel.connectionStatus !== "connected") kernel.reconnect().catch(() => {});
      },
    });
    return () => page === globalThis.riskvizPage || page.dispose();
  },
};
