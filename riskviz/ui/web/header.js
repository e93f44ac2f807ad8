// The title, the lesson and view tabs, and what the controls beside it lack for accessibility.

const PING_MS = 3000;
const PINGS_UNTIL_LOST = 4;

function themeSwitch() {
  const root = document.documentElement.dataset;
  return button("◐", () => {
    localStorage.riskvizTheme = root.rvTheme = root.rvTheme === "dark" ? "light" : "dark";
  }, { class: "rv-theme", "aria-label": "Switch between light and dark", title: "Light or dark" });
}

// ipywidgets gives its slider handles no name, and shows help only to a resting mouse.
function explainControls(page, help) {
  const describe = () => {
    for (const slider of page.querySelectorAll(".rv-controls .widget-slider")) {
      const handle = slider.querySelector(".noUi-handle");
      const label = slider.querySelector(".widget-label");
      const wanted = {
        "aria-label": label?.textContent,
        "aria-description": label?.title,
        "aria-valuetext": slider.querySelector(".widget-readout")?.textContent,
      };
      for (const [name, text] of Object.entries(wanted)) if (text) handle?.setAttribute(name, text);
    }
    for (const fold of page.querySelectorAll(".rv-fold")) fold.ariaExpanded = fold.classList.contains("mod-active");
  };
  const offerHelp = (event) => {
    const label = event.target.closest(".rv-controls .widget-inline-hbox")?.querySelector(".widget-label");
    setText(help, label?.title ? `${label.textContent}: ${label.title}` : "");
    // Out of the way of the control that it explains.
    const panel = page.querySelector(".rv-controls").getBoundingClientRect();
    if (label) help.classList.toggle("rv-high", label.getBoundingClientRect().top > panel.top + 0.66 * panel.height);
  };
  const observer = new MutationObserver(describe);
  observer.observe(page.querySelector(".rv-controls"), { childList: true, subtree: true, attributeFilter: ["class"] });
  page.addEventListener("pointerover", offerHelp);
  page.addEventListener("focusin", offerHelp);
  describe();
  return () => observer.disconnect();
}

export default {
  render({ model, el }) {
    const lessons = h("nav.rv-lessons", { "aria-label": "Lessons" });
    const views = h("nav.rv-views", { "aria-label": "Questions in this lesson" });
    const question = h("h2");
    const top = h("div.rv-top", { hidden: true },
      h("h1", {}, "risk", h("span", {}, "viz")), h("p", {}, "Risk-aware learning, live"), lessons,
      document.documentElement.dataset.rvTheme && themeSwitch());
    const help = h("p.rv-help", { "aria-hidden": "true" });
    const lost = h("div.rv-lost", { role: "alert", hidden: true },
      "The learners behind this page have stopped answering. Your settings are safe in the address.",
      button("Restart with these settings", () => location.reload()));
    el.classList.add("rv-header");
    el.append(top, h("div.rv-question", {}, question, views), help, lost);

    let unanswered = 0;
    let stopExplaining;
    const heartbeat = setInterval(() => {
      const page = el.closest(".rv-course");
      if (!page) return;
      lost.hidden = unanswered < PINGS_UNTIL_LOST;
      unanswered += 1;
      try {
        model.send({ do: "ping" });
      } catch {
        unanswered = PINGS_UNTIL_LOST; // the channel is known to be closed
      }
    }, PING_MS);

    // A lesson's first opening can take seconds, so the page dims until the next scene is drawn.
    const go = (what) => (name) => {
      el.closest(".rv-page").ariaBusy = true;
      model.send({ do: what, name });
    };
    const receive = ({ header }) => {
      unanswered = 0;
      lost.hidden = true;
      if (!header) return;
      top.hidden = !header.lessons.length;
      if (!top.hidden) document.title = `${header.title} · riskviz`;
      const titled = header.lessons.map((name, i) => [name, `${i + 1} ${name[0].toUpperCase()}${name.slice(1)}`]);
      tabs(lessons, titled, header.lesson, go("lesson"));
      tabs(views, header.views.length > 1 ? header.views : [], header.view, go("view"));
      setText(question, header.question);
    };
    model.on("msg:custom", receive);
    model.send({ do: "hello", query: location.search });

    // The controls are a sibling widget, which may be drawn after this one.
    const waiting = setInterval(() => {
      const page = el.closest(".rv-page");
      if (!page?.querySelector(".rv-controls")) return;
      clearInterval(waiting);
      stopExplaining = explainControls(page, help);
    }, 50);
    return () => {
      [heartbeat, waiting].forEach(clearInterval);
      stopExplaining?.();
      model.off("msg:custom", receive);
    };
  },
};
