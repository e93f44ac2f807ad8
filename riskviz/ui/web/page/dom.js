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

// For the scene's keys that end in Html, whose text Python has escaped.
function setHtml(element, html) {
  if (element.filledWith !== html) element.innerHTML = element.filledWith = html;
  return element;
}

const markup = (tag, html) => setHtml(h(tag), html);

// Rebuilds an element's children only when `content` differs from the last time, and says if it did.
function fill(element, content, build) {
  const key = JSON.stringify(content);
  if (element.filledWith === key) return false;
  element.filledWith = key;
  const focused = element.contains(document.activeElement) && document.activeElement.textContent;
  element.replaceChildren(...[build()].flat().filter(Boolean));
  if (focused) [...element.querySelectorAll("button")].find((b) => b.textContent === focused)?.focus({ preventScroll: true });
  return true;
}

// A button that opens a small panel, which Escape or a press elsewhere closes.
function menu(label, attributes, ...content) {
  const details = h("details.rv-menu", {}, h("summary", attributes, label), h("div", {}, ...content));
  const leave = ({ target }) => details.contains(target) || (details.open = false);
  details.addEventListener("toggle", () => {
    for (const type of ["pointerdown", "focusin"]) document[details.open ? "addEventListener" : "removeEventListener"](type, leave, true);
  });
  details.addEventListener("keydown", (event) => event.key === "Escape" && closeMenu(details));
  return details;
}

function closeMenu(details) {
  details.open = false;
  details.firstChild.focus({ preventScroll: true });
}

const isDark = () => (document.documentElement.dataset.rvTheme ??
  (document.body.dataset.jpThemeLight === "false" ? "dark" : "light")) === "dark";

// What this browser remembers. One that blocks storage forgets when the page closes.
const memory = (() => {
  try {
    return localStorage ?? {};
  } catch {
    return {};
  }
})();
