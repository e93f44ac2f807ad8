// What the page says when something is refused, or when the kernel is silent.

const SILENCES = {
  starting: "Starting your own copy of the learners. Your moves are kept.",
  alive: "Working…",
  offline: "The server cannot be reached. Your moves are kept, and the page goes on when it is back.",
  gone: "The learners behind this page have stopped. Your settings are safe in the address.",
};
const OFFER_RESTART_MS = 15000;

function alerts(page) {
  const text = h("span");
  const toast = h("div.rv-toast", { role: "alert", hidden: true }, text, button("Dismiss", () => say("")));
  const say = (message) => {
    setText(text, message);
    toast.hidden = !message;
  };

  // Reloading with no server would leave the browser's error page.
  const restart = button("Restart with these settings", async () => {
    restart.disabled = true;
    setText(restart, "Waiting for the server…");
    const probe = page.options.kernelState ?? (() => fetch(location.pathname, { method: "HEAD" }));
    while (await probe().then(() => false, () => true)) await new Promise((next) => setTimeout(next, 1000));
    page.address.restart();
  });
  const cause = h("span");
  const silence = h("div.rv-silence", { role: "status", hidden: true }, cause, restart);
  const show = (state, waited = 0) => {
    silence.hidden = !state;
    if (!state) return;
    silence.dataset.state = state;
    setText(cause, SILENCES[state]);
    restart.hidden = !page.address || !(state === "gone" || state === "offline" || waited > OFFER_RESTART_MS);
  };
  return { element: h("div.rv-alerts", {}, silence, toast), say, show };
}
