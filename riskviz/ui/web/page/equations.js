// The view's equations. A setting's letter and its control light up together.

function equations(page) {
  const { root } = page;
  const element = h("section.rv-equations", { "aria-label": "Equations" });
  let lit;
  const light = (name) => {
    lit = name;
    for (const each of root.querySelectorAll("[data-setting]")) each.classList.toggle("rv-lit", each.dataset.setting === name);
  };
  const settingOf = (target) => target?.closest?.("[data-setting]")?.dataset.setting;
  const attend = (target) => {
    const name = settingOf(target) ?? (root.contains(document.activeElement) ? settingOf(document.activeElement) : undefined);
    if (name !== lit) light(name);
  };
  for (const type of ["pointerover", "pointerleave", "focusin", "input"]) root.addEventListener(type, ({ target }) => attend(target));

  const fit = formulaFitter(page, element, ":scope > div");
  return {
    element,
    update({ equationsHtml }) {
      element.hidden = !equationsHtml.length;
      if (!fill(element, equationsHtml, () => equationsHtml.map((line) => markup("div", line)))) return;
      fit();
      light(lit);
    },
  };
}

// MathML does not wrap. This gives a function that sets each of the lines small enough to fit,
// and calls it whenever their width may have changed.
function formulaFitter(page, element, selector) {
  const fit = () => {
    const lines = [...element.querySelectorAll(selector)];
    for (const line of lines) line.style.fontSize = "";
    const shares = lines.map((line) => line.clientWidth / line.firstChild.getBoundingClientRect().width);
    lines.forEach((line, i) => shares[i] < 1 && (line.style.fontSize = `${Math.floor(100 * shares[i]) - 1}%`));
  };
  let width;
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width !== width) requestAnimationFrame(fit); // not now, since it changes heights
    width = contentRect.width;
  }).observe(element);
  page.listen(document.fonts, "loadingdone", fit);
  return fit;
}
