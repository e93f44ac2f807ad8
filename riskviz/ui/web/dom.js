// Small helpers. Strings become text nodes, so nothing that a user wrote is read as markup.

function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Rebuilds an element's children only when `content` differs from the last time.
function fill(element, content, build) {
  const key = JSON.stringify(content);
  if (element.filledWith === key) return;
  element.filledWith = key;
  const focused = element.contains(document.activeElement) && document.activeElement.textContent;
  element.replaceChildren(...[build()].flat().filter(Boolean));
  if (focused) [...element.querySelectorAll("button")].find((b) => b.textContent === focused)?.focus();
}

function tabs(element, entries, current, choose) {
  fill(element, [entries, current], () =>
    entries.map(([name, label]) => button(label, () => choose(name), { "aria-current": name === current && "page" })));
}

// A button that opens a small panel, which Escape or a click elsewhere closes.
function menu(label, attributes, ...content) {
  const details = h("details.rv-menu", {}, h("summary", attributes, label), h("div", { tabindex: -1 }, ...content));
  details.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    details.open = false;
    details.firstChild.focus();
  });
  details.addEventListener("focusout", (event) => details.contains(event.relatedTarget) || (details.open = false));
  return details;
}

function save(name, blob) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}
