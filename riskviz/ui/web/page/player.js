// Play, and the bar that moves through a run's frames.

function player(page) {
  let playing = false, due = 0, timer, key;
  const asked = () => page.line.unanswered.findLast((message) => message.do === "seek")?.frame;
  const seek = (frame) => page.ask({ do: "seek", frame }, "seek");
  const play = (on) => {
    playing = on;
    clearTimeout(timer);
    setText(toggle, on ? "Pause" : "Play");
    due = performance.now();
    const { frame, frames } = page.scene;
    if (on) seek(frame + 1 < frames ? frame + 1 : 0);
  };
  const goTo = (frame) => {
    play(false);
    seek(Math.min(page.scene.frames - 1, Math.max(0, frame)));
  };
  const step = (by) => () => goTo((asked() ?? page.scene.frame) + by);

  const toggle = button("Play", () => play(!playing), { class: "rv-play" });
  const scrubber = h("input", { type: "range", "aria-label": "Training time" });
  onSlide(scrubber, () => {
    paintTrack(scrubber);
    goTo(scrubber.valueAsNumber);
  });
  const moment = h("span.rv-moment");
  const element = h("div.rv-player", {}, toggle,
    button("‹", step(-1), { "aria-label": "Step back", title: "Step back" }),
    button("›", step(1), { "aria-label": "Step forward", title: "Step forward" }), scrubber, moment);
  page.whenDisposed(() => clearTimeout(timer));
  return {
    element,
    // Called as a scene arrives, so that the kernel works on the next while this one is drawn.
    arrived(scene) {
      if (key !== (key = `${scene.key} ${scene.section}`)) play(false);
      if (!playing || asked() !== undefined) return;
      if (scene.frame + 1 >= scene.frames) return play(false);
      clearTimeout(timer);
      due = Math.max(due + 1000 / scene.rate, performance.now() - 1000 / scene.rate);
      // Even a timer of no delay would wait until this scene has been drawn.
      if (due <= performance.now()) seek(scene.frame + 1);
      else timer = setTimeout(() => seek(scene.frame + 1), due - performance.now());
    },
    update(scene) {
      element.hidden = scene.frames < 2;
      scrubber.max = scene.frames - 1;
      if (playing || asked() === undefined) scrubber.value = scene.frame;
      paintTrack(scrubber);
      scrubber.ariaValueText = scene.moment;
      setText(moment, scene.moment);
    },
  };
}
