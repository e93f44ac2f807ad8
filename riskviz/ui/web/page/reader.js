// The chapter beside the figure. The figure follows the section that is being read.

const READING_LINE = 0.35; // how far down the text the eye is taken to be
const READING_DELAY_MS = 120; // sections that only fly past get no figure

function reader(page) {
  const element = h("article.rv-chapter", { tabindex: 0, "aria-label": "This lesson's text", hidden: true });
  const fit = formulaFitter(page, element, ".rv-formula");
  let chapter, reading, timer;

  const sections = () => [...element.querySelectorAll(":scope > section")];
  const mark = (section) => {
    reading = section;
    sections().forEach((each, index) => each.classList.toggle("rv-current", index === section));
  };
  const follow = () => {
    if (!chapter || page.root.ariaBusy || page.line.awaits("open")) return; // this text is on its way out
    const line = element.scrollTop + Math.min(element.scrollTop, READING_LINE * element.clientHeight);
    const section = Math.max(0, sections().findLastIndex((each) => each.offsetTop <= line));
    if (section === reading) return;
    mark(section);
    page.ask({ do: "read", section }, "read");
  };
  let turnedTo; // a turn to a short section must not count as reading the one after it
  element.addEventListener("scroll", () => {
    clearTimeout(timer);
    if (element.scrollTop !== turnedTo) timer = setTimeout(follow, READING_DELAY_MS);
  });
  element.addEventListener("click", (event) => {
    const lesson = event.target.closest("a[data-lesson]")?.dataset.lesson;
    if (!lesson || page.options.frozen || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    page.navigate({ do: "go", lesson });
  });

  const onward = (next) => h("p.rv-chapter-next", {},
    !page.options.frozen && button("Now predict and try", () => page.navigate({ do: "read", section: null }), { class: "rv-primary" }),
    next && h("a", { href: next.href ?? `?lesson=${next.lesson}&chapter=1`, "data-lesson": next.lesson }, `Next lesson: ${next.label}`));
  return {
    element,
    update(scene) {
      element.hidden = !scene.chapter;
      page.root.classList.toggle("rv-reading", Boolean(scene.chapter));
      if (scene.chapter !== chapter) {
        chapter = scene.chapter;
        const build = () => chapter && [...chapter.map((html) => markup("section", html)), onward(scene.next)];
        if (fill(element, chapter, build)) reading = undefined;
        fit();
      }
      if (!chapter || scene.section === reading || (reading !== undefined && page.line.awaits("read"))) return;
      clearTimeout(timer);
      mark(scene.section);
      element.scrollTop = scene.section ? sections()[scene.section].offsetTop : 0;
      turnedTo = element.scrollTop;
    },
  };
}
