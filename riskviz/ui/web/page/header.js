// The lessons' tabs; and below them the question, the views' tabs, Read and Next.

function header(page) {
  const { course, home } = page.options;
  // In an export, another lesson is another file.
  const way = (label, { href, lesson, view, start }, attributes) => href
    ? h("a", { href, ...attributes }, label)
    : button(label, () => attributes["aria-current"] || page.navigate({ do: "go", lesson, view, start }), attributes);

  const lessons = h("nav.rv-lessons", { "aria-label": "Lessons" });
  const name = ["risk", h("span", {}, "viz")];
  const top = h("div.rv-top", {}, h("h1", {}, home ? h("a", { href: home, title: "The start page" }, name) : name),
    lessons, document.documentElement.dataset.rvTheme && themeSwitch(page));
  const question = h("h2");
  const views = h("nav.rv-views", { "aria-label": "Questions in this lesson" });
  const read = button("Read", () => page.navigate(page.scene.chapter ? { do: "read", section: null } : { do: "read" }),
    { class: "rv-read", title: "This lesson's text, beside the live figure" });
  const next = h("span.rv-next");
  const onward = h("div.rv-onward", {}, read, next);
  top.insertBefore(onward, lessons.nextSibling);
  return {
    element: h("header.rv-header", {}, top, h("div.rv-question", {}, question, views)),
    update(scene) {
      top.hidden = !course && !scene.lessons;
      if (course && document.title !== `${scene.title} · riskviz`) document.title = `${scene.title} · riskviz`;
      fill(lessons, [scene.lessons, scene.lesson], () => scene.lessons?.map(({ name, label, href }) =>
        way(label, { href, lesson: name }, { "aria-current": name === scene.lesson && "page" })));
      fill(views, [scene.views, scene.key], () => scene.views.length > 1 && scene.views.map(({ name, label }) =>
        way(label, { lesson: scene.lesson, view: name }, { "aria-current": name === scene.view && "page" })));
      setHtml(question, scene.questionHtml);
      read.hidden = !("chapter" in scene);
      read.ariaPressed = Boolean(scene.chapter);
      fill(next, scene.next, () => scene.next && way("Next", scene.next, { title: scene.next.label }));
    },
  };
}

function themeSwitch(page) {
  const root = document.documentElement.dataset;
  return button("◐", () => {
    memory.riskvizTheme = root.rvTheme = isDark() ? "light" : "dark";
    page.address?.setTheme(root.rvTheme);
  }, { class: "rv-theme", "aria-label": "Switch between light and dark", title: "Light or dark" });
}
