// A link to the picture on the page, with a choice of the controls that it shows.

const LOCAL_DASHBOARD = "http://127.0.0.1:8866/";

function shareTool(page) {
  const link = () => {
    const { query, binder } = page.scene;
    const boxes = [...choices.querySelectorAll("input")];
    const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
    const wanted = chosen.length === boxes.length ? query : `${query.replace(/&only=[^&]*/, "")}&only=${chosen.join(",")}`;
    if (binder) return `${binder}?urlpath=${encodeURIComponent(`riskviz/?${wanted}`)}`;
    return `${page.options.course ? location.origin + location.pathname : LOCAL_DASHBOARD}?${wanted}`;
  };
  const show = () => {
    const { controls, views } = page.scene;
    const offered = [...(views.length > 1 ? [["view", "the views' tabs"]] : []), ...controls.map(({ name, label }) => [name, label])];
    fill(choices, offered, () => [h("legend", {}, "Controls that the link shows"), ...offered.map(
      ([value, label]) => h("label", {}, h("input", { type: "checkbox", value, checked: true }), label))]);
    if (field.value !== link()) setText(copy, "Copy link");
    field.value = link();
  };
  const field = h("input", { readonly: true, "aria-label": "Link to this page" });
  const copy = button("Copy link", () => {
    field.select();
    // navigator.clipboard is missing on plain HTTP, which is how a laptop serves a room.
    setText(copy, document.execCommand("copy") ? "Copied" : "Press Ctrl-C");
  }, { class: "rv-primary" });
  const choices = h("fieldset", { onchange: show });
  const element = menu("Share", { title: "A link to this picture", onclick: show }, choices, field, copy);
  element.classList.add("rv-share");
  return { element, update: () => element.open && show() };
}
