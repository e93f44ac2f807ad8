// The browser's address holds the page, and its history holds the way there.

const ADDRESS_DELAY_MS = 150; // browsers refuse history changes that come too often

function address(page) {
  let timer;
  let theme = new URLSearchParams(location.search).get("theme");
  // Where Reset leads when a link hides controls: each lesson's link, as it was first opened.
  const homes = history.state?.homes ?? {};

  for (const message of history.state?.unanswered ?? []) page.line.ask(message);

  // Built from the kernel's query alone, since the browser's own may hold an access token.
  const write = (wanted = page.wanted) => {
    clearTimeout(timer);
    if (!page.scene || page.line.awaits("open")) return;
    const fields = new URLSearchParams(page.scene.query);
    for (const [name, value] of Object.entries(wanted)) fields.set(name, typeof value === "string" ? value : JSON.stringify(value));
    if (theme) fields.set("theme", theme);
    const search = `?${fields.toString().replaceAll("%2C", ",")}`;
    // A write can cancel a Back or Forward that is under way, so there is none without need.
    const changed = search !== location.search || JSON.stringify({ homes }) !== JSON.stringify(history.state);
    if (changed) history.replaceState({ homes }, "", search);
  };
  page.listen(window, "popstate", () => page.ask({ do: "open", query: location.search }, "open"));
  return {
    write,
    home: () => homes[page.scene.lesson],
    update() {
      if (page.scene?.only) homes[page.scene.lesson] ??= page.scene.query;
      clearTimeout(timer);
      timer = setTimeout(() => write(), ADDRESS_DELAY_MS);
    },
    push() {
      write();
      history.pushState({ homes }, "");
    },
    // The new kernel starts where the last one answered, and is then asked the rest, in order.
    restart() {
      const unanswered = page.line.unanswered.filter((message) => !["hello", "upload"].includes(message.do));
      write({});
      history.replaceState({ homes, unanswered }, "");
      location.reload();
    },
    setTheme(chosen) {
      theme &&= chosen;
      write();
    },
  };
}
