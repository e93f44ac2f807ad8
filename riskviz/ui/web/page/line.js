// The line to the kernel; ui/visit.py is its other end. It asks one thing at a time, so that a slow
// kernel is never buried, and holds the rest, so that nothing done before or between connections is lost.

const PATIENCE_MS = 1500;
const HEARTBEAT_MS = 5000;

class Line {
  constructor(page) {
    Object.assign(this, { page, channel: null, waiting: [], asked: null, serial: 0, count: 0, since: performance.now() });
    // Every view of a widget hears every reply.
    this.name = Math.random().toString(36).slice(2);
    const watch = setInterval(() => this.watch(), 500);
    page.whenDisposed(() => clearInterval(watch));
  }

  connect(channel, hello) {
    this.channel = channel;
    channel.listen((reply) => this.page.closing.signal.aborted || this.hear(reply));
    this.waiting.unshift({ message: hello });
    this.sendNext();
  }

  // Gives a promise of the reply, or of nothing if a later message takes this one's slot.
  ask(message, slot) {
    if (slot && this.waiting.at(-1)?.slot === slot) this.waiting.pop().resolve({});
    if (!this.channel && !this.waiting.length) this.since = performance.now();
    return new Promise((resolve) => {
      this.waiting.push({ message, slot, resolve });
      this.sendNext();
    });
  }

  get unanswered() {
    return [this.asked, ...this.waiting].filter(Boolean).map(({ message }) => message);
  }

  awaits(...kinds) {
    return this.unanswered.some((message) => kinds.includes(message.do));
  }

  sendNext() {
    if (this.asked || !this.channel || !this.waiting.length) return;
    this.asked = { ...this.waiting.shift(), id: `${this.name}-${++this.count}` };
    this.since = this.checked = performance.now();
    this.send({ ...this.asked.message, id: this.asked.id });
  }

  send(message) {
    try {
      this.channel.send(message);
    } catch {
      // A closed channel is a silent one, which `watch` deals with.
    }
  }

  hear(reply) {
    const { asked } = this;
    if (asked && reply.missed === asked.id) {
      this.waiting.unshift(asked);
      this.asked = null;
      return this.sendNext();
    }
    // After a lost scene, what has changed since it is no use.
    const inStep = reply.whole || reply.serial === undefined || reply.serial === this.serial + (reply.scene ? 1 : 0);
    if (inStep) this.serial = reply.serial ?? this.serial;
    const answered = asked && reply.answers === asked.id;
    if (answered) {
      this.asked = null;
      this.page.root.dataset.live = "";
      this.page.alerts.show(null);
    }
    if (!inStep && !this.awaits("hello")) this.waiting.unshift({ message: { do: "hello" } });
    this.sendNext(); // first, so that the kernel works while this scene is drawn
    if (answered) asked.resolve?.(reply);
    this.page.take(inStep ? reply : { message: reply.message });
  }

  async watch() {
    const { asked, page } = this;
    const now = performance.now();
    if (!this.channel) return page.alerts.show(this.waiting.length && now - this.since > PATIENCE_MS / 2 ? "starting" : null);
    if (page.options.frozen) return;
    if (!asked) return void (page.options.course && now - this.since > HEARTBEAT_MS && this.ask({ do: "ping" }));
    if (now - this.checked < PATIENCE_MS) return;
    this.checked = now;
    // Messages keep their order, so by the time this arrives the kernel has answered or never will.
    this.send({ do: "check", id: asked.id });
    const state = await Promise.resolve(page.options.kernelState?.() ?? "alive").catch(() => "offline");
    if (this.asked !== asked) return;
    page.alerts.show(state, now - this.since);
    if (state === "alive" && page.options.kernelState) this.channel.reconnect?.();
  }
}
