// The handout: the live page's board, fed from precomputed scenes.

const content = JSON.parse(document.getElementById("content").textContent);
const bytes = (index) => Uint8Array.from(atob(content.buffers[index]), (letter) => letter.charCodeAt(0));
const board = new Board(Plotly);
const views = h("nav.rv-views", { "aria-label": "Questions in this lesson" });
const question = h("h2");
const side = h("section.rv-side", { "aria-label": "Settings" });
document.documentElement.dataset.rvTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
document.querySelector(".rv-header").append(h("div.rv-question", {}, question, views));
document.querySelector(".rv-page").append(side, h("div.rv-stage", {}, board.readout, board.panels));

function open(index) {
  const page = content.pages[index];
  const value = h("b");
  const slider = h("input", { type: "range", max: page.stops.length - 1, value: page.start, oninput: () => draw() });
  const draw = () => {
    const stop = page.stops[slider.valueAsNumber];
    value.textContent = slider.ariaValueText = stop.value;
    board.accept(stop.scene, stop.buffers.map(bytes));
    board.draw();
  };
  tabs(views, content.pages.map(({ label }, i) => [i, label]), index, open);
  setText(question, page.question);
  side.replaceChildren(
    page.slider ? h("div", {}, h("label", {}, page.slider[0], value, slider), h("p", {}, page.slider[1])) : "",
    h("dl", {}, page.fixed.flatMap(([label, text]) => [h("dt", {}, label), h("dd", {}, text)])));
  draw();
}
open(0);
