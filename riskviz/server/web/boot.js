// Draws the opening that came with the page, then brings it to life. Voila's front end runs in a
// hidden frame, so that neither its styles nor its layout ever move the picture.

const { home, xsrf } = document.body.dataset;
const TRIES = 3; // at a kernel that lives long enough to answer
const pause = (ms) => new Promise((next) => setTimeout(next, ms));
let kernel = null;

async function askForKernel() {
  const reply = await fetch(`${home}riskviz/kernel`, { method: "POST", headers: { "X-XSRFToken": xsrf } });
  if (reply.status === 503) location.reload(); // which says that the room is full
  ({ kernel } = await reply.json());
  if (!kernel) throw new Error(reply.statusText);
}

async function kernelState() {
  const reply = await fetch(`${home}api/kernels/${kernel}`, { cache: "no-store", signal: AbortSignal.timeout(10000) });
  if (reply.status >= 500) throw new Error(reply.statusText); // from a proxy, with no server behind it
  return reply.ok ? "alive" : "gone";
}

async function comeAlive(root, admitted) {
  const frame = h("iframe", { title: "The line to the kernel", tabindex: -1 });
  for (let tries = 0; tries < TRIES; tries++) {
    await (tries ? askForKernel() : admitted);
    frame.src = `${home}riskviz/frame/${kernel}`;
    document.body.append(frame);
    do {
      await pause(2000);
      if ("live" in root.dataset) return;
    } while ((await kernelState().catch(() => "offline")) !== "gone");
    frame.remove();
  }
  throw new Error("the kernel stopped");
}

// Voila does this too, but only once it has loaded.
addEventListener("pagehide", () =>
  kernel && navigator.sendBeacon(`${home}voila/api/shutdown/${kernel}`, new URLSearchParams({ _xsrf: xsrf })));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const admitted = askForKernel();
admitted.catch(() => {}); // it is reported below, once there is a page to say it on

globalThis.riskvizOpen = async (opening) => {
  const root = document.querySelector("main");
  const page = (globalThis.riskvizPage = mount(root, opening, { plotly: riskvizPlotly, course: true, home, kernelState }));
  // The picture has the network and the processor to itself until it is on the screen.
  await Promise.allSettled([riskvizPlotly]);
  await Promise.race([new Promise(requestAnimationFrame), pause(100)]);
  await pause(0);
  comeAlive(root, admitted).catch(({ message }) => page.say(`The controls could not start (${message}). Reload the page.`));
};
