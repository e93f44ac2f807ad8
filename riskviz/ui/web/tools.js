// The row under the plots. Each tool has an `element`, and an `update` that takes the scene.

const UPLOAD_PIECE_BYTES = 4 << 20;
const LOCAL_DASHBOARD = "http://127.0.0.1:8866/";

function player(send) {
  let scene, playing = false, asked = null, wanted = null, due = 0, timer;
  // One request at a time, so that a slow kernel is never buried.
  const seek = (frame) => {
    if (asked !== null) return void (wanted = frame);
    asked = frame;
    send({ do: "seek", frame });
  };
  const play = (on) => {
    playing = on;
    clearTimeout(timer);
    setText(toggle, on ? "Pause" : "Play");
    due = performance.now();
    if (on) seek(scene.frame + 1 < scene.frames ? scene.frame + 1 : 0);
  };
  const goTo = (frame) => {
    play(false);
    seek(frame);
  };
  const toggle = button("Play", () => play(!playing), { class: "rv-play" });
  const step = (by) => () => goTo(Math.min(scene.frames - 1, Math.max(0, (wanted ?? asked ?? scene.frame) + by)));
  const scrubber = h("input", { type: "range", min: 0, "aria-label": "Training time", oninput: () => goTo(scrubber.valueAsNumber) });
  const moment = h("span.rv-moment");
  const element = h("div.rv-player", {}, toggle,
    button("‹", step(-1), { "aria-label": "Step back", title: "Step back" }),
    button("›", step(1), { "aria-label": "Step forward", title: "Step forward" }), scrubber, moment);
  return {
    element,
    // Called as a scene arrives, so that the kernel works on the next while this one is drawn.
    arrived(next) {
      if (scene && next.key !== scene.key) (wanted = null), play(false);
      [scene, asked] = [next, null];
      const pending = wanted;
      wanted = null;
      if (pending !== null) return seek(pending);
      if (!playing) return;
      if (scene.frame + 1 >= scene.frames) return play(false);
      clearTimeout(timer);
      due = Math.max(due + 1000 / scene.rate, performance.now() - 1000 / scene.rate);
      // Even a timer of no delay would wait until this scene has been drawn.
      if (due <= performance.now()) seek(scene.frame + 1);
      else timer = setTimeout(() => seek(scene.frame + 1), due - performance.now());
    },
    update() {
      element.hidden = scene.frames < 2;
      scrubber.max = scene.frames - 1;
      if (asked === null || playing) scrubber.value = scene.frame;
      scrubber.ariaValueText = scene.moment;
      setText(moment, scene.moment);
    },
    stop: () => clearTimeout(timer),
  };
}

function studyTool(send) {
  const start = button("", () => send({ do: start.textContent === "Cancel" ? "cancel" : "start" }), { class: "rv-primary" });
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

function uploadTool(send, say) {
  let limit;
  const input = h("input", { type: "file", accept: ".csv,.tsv,.txt,.xlsx", hidden: true, onchange: async () => {
    const [file] = input.files;
    if (!file) return;
    const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;
    if (file.size > limit) say(`${file.name} is ${megabytes(file.size)}, and the limit is ${megabytes(limit)}. Nothing was changed.`);
    else {
      say(`Reading ${file.name}…`);
      let start = 0;
      do {
        const piece = await file.slice(start, start + UPLOAD_PIECE_BYTES).arrayBuffer();
        send({ do: "upload", name: file.name, start, size: file.size }, [piece]);
      } while ((start += UPLOAD_PIECE_BYTES) < file.size);
    }
    input.value = "";
  } });
  const element = h("div", {}, button("Upload a table", () => input.click(), { title: "CSV, TSV or xlsx" }), input);
  return { element, update: ({ upload }) => (element.hidden = !(limit = upload)) };
}

function pinTool(send) {
  const element = button("Pin", () => send({ do: "pin" }), { title: "Keep this run as a ghost, to compare with" });
  return { element, update: ({ pinned }) => setText(element, pinned ? "Unpin" : "Pin") };
}

// What has changed since the pin, and how to add and remove points.
function statusLine(send) {
  const changes = h("span.rv-changes");
  const hint = h("span");
  const undo = button("Undo", () => send({ do: "undo" }));
  const clear = button("Clear", () => send({ do: "clear" }));
  const poking = h("span.rv-poking", {}, hint, undo, clear);
  return {
    element: h("div.rv-status", {}, poking, changes),
    update({ pinned, poke, points }) {
      changes.title = !pinned ? "" : pinned.length ? `Since the pin: ${pinned.join("; ")}` : "Pinned. Now move a slider.";
      setText(changes, changes.title);
      poking.hidden = !poke && !points;
      setText(hint, points ? `${points} added` : poke?.[1] ?? "");
      undo.hidden = clear.hidden = !points;
    },
  };
}

function takeAwayTool(send) {
  const element = h("div");
  const update = ({ files }) => fill(element, files, () => [
    ...files.map((name) => button(`↓ ${name}`, () => send({ do: "file", name }))),
    !files.some((name) => name.endsWith(".py")) &&
      button("Python", () => send({ do: "python" }), { title: "Download the Python for these settings" }),
  ]);
  return { element, update };
}

function shareTool() {
  let scene, timer;
  // Built from the kernel's query alone: the browser's own may hold an access token.
  const link = () => {
    const boxes = [...choices.querySelectorAll("input")];
    const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
    const all = chosen.length === boxes.length;
    const query = all ? scene.query : `${scene.query.replace(/&only=[^&]*/, "")}&only=${chosen.join(",")}`;
    if (scene.binder) return `${scene.binder}?urlpath=${encodeURIComponent(`riskviz/?${query}`)}`;
    return `${scene.course ? location.origin + location.pathname : LOCAL_DASHBOARD}?${query}`;
  };
  const show = () => {
    field.value = link();
    setText(copy, "Copy link");
  };
  const field = h("input", { readonly: true, "aria-label": "Link to this page" });
  const copy = button("Copy link", () => {
    field.select();
    // navigator.clipboard is missing on plain HTTP, which is how a laptop serves a room.
    setText(copy, document.execCommand("copy") ? "Copied" : "Press Ctrl-C");
  }, { class: "rv-primary" });
  const choices = h("fieldset", { onchange: show });
  const element = menu("Share", { title: "A link to this picture" }, choices, field, copy);
  element.classList.add("rv-share");
  return {
    element,
    update(next) {
      scene = next;
      fill(choices, scene.controls, () => [h("legend", {}, "Controls that the link shows"), ...scene.controls.map(
        ([value, label]) => h("label", {}, h("input", { type: "checkbox", value, checked: true }), label))]);
      show();
      // Browsers refuse history changes that come too often.
      clearTimeout(timer);
      if (scene.course) timer = setTimeout(() => history.replaceState(null, "", `?${scene.query}`), 150);
    },
  };
}
