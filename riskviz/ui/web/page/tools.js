// The two rows under the plots.

function tools(page) {
  const live = page.options.frozen ? [] : [pinTool(page), takeAwayTool(page), shareTool(page)];
  const parts = [page.player, studyTool(page), { element: h("div.rv-gap") }, ...live];
  return {
    element: h("div.rv-tools", {}, parts.map((part) => part.element)),
    update: (scene) => parts.forEach((part) => part.update?.(scene)),
  };
}

function studyTool(page) {
  const start = button("", () => page.ask({ do: page.scene.study.running ? "cancel" : "start" }), { class: "rv-primary" });
  const bar = h("progress");
  const label = h("span");
  const element = h("div.rv-study", {}, start, bar, label);
  return {
    element,
    update({ study }) {
      element.hidden = !study || !(study.button || study.running);
      if (!study) return;
      start.hidden = !study.button;
      setText(start, study.running ? "Cancel" : study.button);
      bar.hidden = !study.running;
      bar.value = study.total ? study.done / study.total : 0;
      bar.ariaLabel = study.label;
      const stopped = !study.running && study.done < study.total;
      setText(label, stopped ? `Stopped at ${study.done} of ${study.total}` : study.running && study.button ? study.label : "");
    },
  };
}

function pinTool(page) {
  const element = button("Pin", () => page.ask({ do: "pin" }), { class: "rv-pin", title: "Keep this run as a ghost, to compare with" });
  return { element, update: ({ pinned }) => setText(element, pinned ? "Unpin" : "Pin") };
}

function takeAwayTool(page) {
  const element = h("div");
  const update = ({ files }) => fill(element, files, () => [
    ...files.map((file) => button(`↓ ${file}`, () => page.download({ file }))),
    !files.some((name) => name.endsWith(".py")) &&
      button("Python", () => page.download({}), { title: "Download the Python for this picture" }),
  ]);
  return { element, update };
}

// How to add and remove points, and what has changed since the pin.
function statusLine(page) {
  const changes = h("span.rv-changes");
  const hint = h("span");
  const undo = button("Undo", () => page.ask({ do: "undo" }));
  const clear = button("Clear", () => page.change({ points: [] }));
  const poking = h("span.rv-poking", {}, hint, undo, clear);
  return {
    element: h("div.rv-status", {}, poking, changes),
    update({ pinned, poke, points }) {
      changes.title = !pinned ? "" : pinned.length ? `Since the pin: ${pinned.join("; ")}` : "Pinned. Now move a slider.";
      setText(changes, changes.title);
      poking.hidden = !poke || Boolean(page.options.frozen);
      setText(hint, points ? `${points} added` : poke?.hint ?? "");
      undo.hidden = clear.hidden = !points;
    },
  };
}
