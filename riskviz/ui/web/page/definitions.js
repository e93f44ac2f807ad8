// One line on a term, a symbol or a control: on hover, focus or tap.

function definitions(page) {
  const { root } = page;
  const tip = h("div.rv-definition", { role: "tooltip", hidden: true });
  const hide = () => (tip.hidden = true);
  const show = (term, beside = term) => {
    if (!term) return hide();
    setText(tip, term.dataset.definition);
    Object.assign(tip.style, { left: 0, top: 0 });
    tip.hidden = false;
    const [at, frame, size] = [beside, root, tip].map((each) => each.getBoundingClientRect());
    const left = Math.max(6, Math.min(at.left + at.width / 2 - size.width / 2 - frame.left, frame.width - size.width - 6));
    const fitsAbove = at.top - size.height - 6 > Math.max(0, frame.top);
    const top = (fitsAbove ? at.top - size.height - 6 : at.bottom + 6) - frame.top;
    Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
  };
  const termAt = (target) => target.closest?.("[data-definition]");
  root.addEventListener("pointerover", ({ target, pointerType }) => pointerType === "touch" || show(termAt(target)));
  root.addEventListener("click", ({ target }) => show(termAt(target)));
  root.addEventListener("focusin", ({ target }) => {
    const control = target.matches(":focus-visible") && target.closest(".rv-control");
    if (control) show(control.firstChild, control);
    else show(termAt(target));
  });
  root.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || hide());
  root.addEventListener("keydown", ({ key }) => key === "Escape" && hide());
  for (const type of ["focusout", "input", "wheel", "touchmove"]) root.addEventListener(type, hide, { passive: true });
  return tip;
}
