// What to do with a view: predict, try things, and meet challenges. One shows at a time.

function guide(page) {
  const tabs = h("div.rv-guide-tabs");
  const body = h("div.rv-guide-body", { tabindex: 0, role: "region" });
  const element = h("section.rv-guide", { "aria-label": "Things to do" }, tabs, body);
  let key, chosen, question;

  // A challenge stays ticked in this browser, under its own words.
  const entry = ({ text }) => `riskviz solved ${page.scene.lesson}: ${text}`;
  const solved = (challenge) => Boolean(memory[entry(challenge)]);
  const challenge = (each) => h(solved(each) ? "li.rv-solved" : "li", {}, solved(each) && h("b", {}, "Solved: "), markup("span", each.html),
    each.goals.map(({ text, met }) => [" ", h(met ? "span.rv-goal.rv-met" : "span.rv-goal", {}, `${met ? "✓" : "✗"} ${text}`)]).flat());

  const prediction = (all) => {
    const index = Math.min(question, all.length - 1);
    const { questionHtml, answers, guess, right, whyHtml } = all[index];
    const answer = ([answer, text]) => button(text, () => page.navigate({ do: "predict", index, answer }),
      { "aria-pressed": String(answer === guess), class: answer === right && "rv-right" });
    const another = () => {
      question = (index + 1) % all.length;
      update(page.scene);
    };
    return h("div.rv-prediction", {}, markup("p", questionHtml),
      h("div.rv-answers", {}, answers.map(answer), all.length > 1 && button("Another question", another, { class: "rv-another" })),
      h("p.rv-verdict", { role: "status" }, right === null
        ? h("i", {}, guess === null ? "Choose, and the page runs the experiment." : "Choose again to return to the experiment.")
        : [h(guess === right ? "b.rv-right" : "b.rv-wrong", {}, guess === right ? "Yes. " : "No. "), markup("span", whyHtml)]));
  };

  function update(scene) {
    const { predictions, triesHtml, challenges } = scene;
    for (const each of challenges) if (!solved(each) && each.goals.every(({ met }) => met)) memory[entry(each)] = "yes";
    const ticks = challenges.map(solved);
    const parts = [
      ["Predict", predictions, "", () => prediction(predictions)],
      ["Try this", triesHtml, "", () => h("ul", {}, triesHtml.map((html) => markup("li", html)))],
      ["Challenges", challenges, ticks.map((tick) => (tick ? "✓" : "○")).join(""), () => h("ul.rv-challenges", {}, challenges.map(challenge))],
    ].filter(([, items]) => items.length);
    // In a notebook or beside a chapter, height is short and there is text already, so all start folded.
    const folds = !page.options.course || Boolean(scene.chapter);
    if (key !== (key = `${scene.key} ${folds}`)) [chosen, question] = [undefined, 0];
    element.hidden = !parts.length;
    const [shown, items, , build] = parts.find(([name]) => name === chosen) ?? (folds ? [] : parts[0] ?? []);
    const choose = (name) => () => {
      chosen = name === shown && folds ? undefined : name;
      update(page.scene);
    };
    fill(tabs, [shown, parts.map(([name]) => name), ticks], () => parts.map(([name, , marks]) =>
      button([name, marks && h("span", { "aria-label": `${ticks.filter(Boolean).length} of ${ticks.length} solved`, role: "img" }, marks)],
        choose(name), { "aria-pressed": String(name === shown) })));
    body.hidden = !shown;
    page.root.classList.toggle("rv-guide-open", Boolean(shown));
    body.ariaLabel = shown;
    if (shown) fill(body, [shown, items, ticks, question], build);
  }
  return { element, update };
}
