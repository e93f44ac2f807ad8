// The side panel's controls. Python declares them and judges every value; these only show and ask.

function controls(page) {
  const made = new Map(); // kept from scene to scene, so that a drag or a focus survives
  const presets = h("select", { onchange: () => presets.value && page.ask({ do: "preset", name: presets.value }) });
  const preset = h("label.rv-control.rv-choice", {}, h("span", { "data-definition": "Named settings worth seeing." }, "preset"), presets);
  const main = h("div.rv-group");
  const folded = h("div.rv-group");
  const more = h("details.rv-more", {}, h("summary", {}, "More settings"), folded);
  const seed = h("div.rv-group");
  const reset = button("Reset", () => {
    const home = page.scene.only && page.address?.home();
    page.ask(home ? { do: "open", query: home } : { do: "reset" });
  }, { hidden: page.options.frozen, title: "Back to the start" });

  const place = (group, wanted) => {
    const elements = wanted.map((control) => {
      const key = `${control.name} ${control.kind}`;
      if (!made.has(key)) made.set(key, oneControl(page, control));
      made.get(key).update(control);
      return made.get(key).element;
    });
    for (const child of [...group.children]) if (!elements.includes(child)) child.remove();
    elements.forEach((element, i) => group.children[i] === element || group.insertBefore(element, group.children[i] ?? null));
  };
  return {
    element: h("section.rv-controls", { "aria-label": "Settings", tabindex: page.options.frozen && 0 }, preset, main, more, h("div.rv-footer", {}, seed, reset)),
    update(scene) {
      preset.hidden = page.options.frozen || !scene.presets.length;
      fill(presets, scene.presets, () => [h("option", { value: "", disabled: true }, "your own settings"),
        ...scene.presets.map((name) => h("option", { value: name }, name))]);
      if (!page.line.awaits("preset") && presets.value !== scene.preset) presets.value = scene.preset;
      const others = scene.controls.filter((control) => control.name !== "seed");
      place(main, others.filter((control) => !control.more));
      place(folded, others.filter((control) => control.more));
      place(seed, scene.controls.filter((control) => control.name === "seed"));
      more.hidden = !folded.children.length;
    },
  };
}

function oneControl(page, { name, kind }) {
  const { inputs, show } = CONTROL_KINDS[kind]((value) => page.change({ [name]: value }), page);
  const label = h("span");
  const element = h(`div.rv-control.rv-${kind}`, { "data-setting": name }, label, inputs);
  return {
    element,
    update(control) {
      fill(label, [control.label, control.help], () => {
        label.dataset.definition = control.help;
        for (const input of inputs) {
          input.ariaLabel = kind === "slider" && input.type === "text" ? `Value of ${control.label}` : control.label;
          input.setAttribute("aria-description", control.help);
        }
        const [, letter, role] = control.label.match(/^(\S) (.*)/u) ?? [];
        return letter ? [h("var", {}, letter), ` ${role}`] : control.label;
      });
      if (!(name in page.wanted)) show(control);
    },
  };
}

// A box for typing a number. Text that is none goes to Python all the same, which says why.
function numberBox(ask, attributes) {
  let shown = "";
  const box = h("input", { autocomplete: "off", spellcheck: "false", ...attributes });
  box.addEventListener("change", () => {
    const typed = box.value.trim().replace("−", "-").replace(/^[1-9]\d{0,2}(,\d{3})+$/, (grouped) => grouped.replaceAll(",", ""));
    box.edited = false;
    ask(typed && Number.isFinite(Number(typed)) ? Number(typed) : typed);
  });
  box.addEventListener("input", () => (box.edited = true));
  // The click that enters the box selects its number, so that typing replaces it.
  let entering;
  box.addEventListener("pointerdown", () => (entering = document.activeElement !== box));
  box.addEventListener("click", () => entering && box.select());
  const abandon = () => Object.assign(box, { edited: false, value: shown });
  box.addEventListener("keydown", ({ key }) => key === "Escape" && abandon());
  box.addEventListener("blur", () => (box.edited = false));
  const show = (text) => {
    shown = text;
    if (!box.edited && box.value !== text) box.value = text;
  };
  return { box, show };
}

// Each kind gives its inputs, and a function that shows a control's value in them.
const CONTROL_KINDS = {
  slider(ask, page) {
    let stops = [];
    const typed = numberBox(ask, { type: "text", readonly: page.options.frozen });
    const track = h("input", { type: "range" });
    const showStop = () => {
      const [value, text] = stops[track.valueAsNumber];
      typed.show((track.ariaValueText = text));
      paintTrack(track);
      return value;
    };
    onSlide(track, () => ask(showStop()));
    const show = ({ value, options }) => {
      // A stop that is no longer needed stays, or the thumb would shift under the finger.
      const known = new Set(stops.map(([stop]) => stop));
      if (options.some(([stop]) => !known.has(stop)) || stops.length > options.length + 1) stops = options;
      if (track.max !== String(stops.length - 1)) track.max = stops.length - 1;
      const at = stops.findIndex(([stop]) => stop === value);
      if (track.valueAsNumber !== at) track.value = at;
      showStop();
    };
    return { inputs: [typed.box, track], show };
  },

  number(ask) {
    const { box, show } = numberBox(ask, { type: "number", min: 0 });
    return { inputs: [box], show: ({ value }) => show(String(value)) };
  },

  choice(ask) {
    const select = h("select", { onchange: () => ask(select.value) });
    const show = ({ value, options }) => {
      fill(select, options, () => options.map(([value, text]) => h("option", { value }, text)));
      if (select.value !== value) select.value = value;
    };
    return { inputs: [select], show };
  },

  subset(ask) {
    const boxes = () => [...list.querySelectorAll("input")];
    const list = h("div", { role: "group", onchange: () => ask(boxes().filter((box) => box.checked).map((box) => box.value)) });
    const show = ({ value, options }) => {
      fill(list, options, () => options.map(([value, text]) => h("label", {}, h("input", { type: "checkbox", value }), text)));
      for (const box of boxes()) box.checked = value.includes(box.value);
    };
    return { inputs: [list], show };
  },

  fixed() {
    const output = h("output");
    return { inputs: [output], show: ({ text }) => setText(output, text) };
  },
};
