
// An export: the page's questions are answered from precomputed scenes, in place of a kernel.

// Each part refers only to earlier ones, and the last is the whole.
const parts = [];
const whole = (value) => {
  if (value === null || typeof value !== "object") return value;
  if ("$part" in value) return parts[value.$part];
  return Array.isArray(value) ? value.map(whole) : Object.fromEntries(Object.entries(value).map(([key, each]) => [key, whole(each)]));
};
for (const part of JSON.parse(document.getElementById("parts").textContent)) parts.push(whole(part));
const { figures, views, live, lessons, chapter, sections } = parts.at(-1);

const positions = figures.map(({ start }) => start);
const viewOf = (figure) => figures[figure].scenes[0].view;
const sectionAbout = (view) => sections.findIndex((figure) => viewOf(figure) === view);
let section = chapter && new URLSearchParams(location.search).has("chapter") ? 0 : null;
let tab = 0; // the first figures are the views, in their order
const shown = () => (section === null ? tab : sections[section]);
const liveLink = h("a.rv-live", { title: "The same figure, with every slider" }, "Open it live");

function currentScene() {
  const scene = { ...figures[shown()].scenes[positions[shown()]], views };
  // On Binder, the dashboard's own address is a value in the launch link.
  if (live) liveLink.href = live.includes("urlpath=") ? live + encodeURIComponent(`?${scene.query}`) : `${live}?${scene.query}`;
  if (!lessons) return scene;
  const tabs = lessons.map((each) => ({ ...each, href: each.href + (section === null ? "" : "?chapter=1") }));
  const nextView = section === null && views[tab + 1];
  const nextLesson = tabs[tabs.findIndex(({ name }) => name === scene.lesson) + 1];
  const next = nextView ? { label: nextView.label, view: nextView.name } : nextLesson ?? null;
  return { ...scene, lessons: tabs, chapter: section === null ? null : chapter, section, next };
}

function obey(message) {
  const { stops } = figures[shown()];
  if (message.do === "seek") positions[shown()] = message.frame;
  if (message.do === "change") positions[shown()] = Math.max(0, stops.indexOf(Object.values(message.settings)[0]));
  if (message.do === "read") section = "section" in message ? message.section : tab && Math.max(0, sectionAbout(viewOf(tab)));
  if (message.do === "go") {
    tab = views.findIndex(({ name }) => name === message.view);
    if (section !== null) section = sectionAbout(message.view) < 0 ? null : sectionAbout(message.view);
  }
}

const exported = mount(document.querySelector("main"), { scene: currentScene() },
  { plotly: Plotly, course: true, frozen: true, home: lessons && "index.html" });
if (live) exported.root.querySelector(".rv-tools").append(liveLink);
let answer;
exported.connect({
  listen: (listener) => (answer = listener),
  send: (message) => queueMicrotask(() => {
    obey(message);
    answer({ answers: message.id, scene: currentScene() });
  }),
});
