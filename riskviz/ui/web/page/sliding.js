// What a native slider lacks: a filled track, and telling a swipe that scrolls from one that slides.

const SLIDE_PIXELS = 6;

function paintTrack(track) {
  const share = `${(100 * track.valueAsNumber) / (Number(track.max) || 1)}%`;
  if (track.style.getPropertyValue("--share") !== share) track.style.setProperty("--share", share);
}

// Browsers move the thumb as soon as a finger lands. That counts only once the finger has gone
// sideways, or has lifted without the page scrolling.
function onSlide(track, slid) {
  let touch = null;
  const settle = () => {
    const moved = touch?.moved;
    touch = null;
    if (moved === undefined) return;
    track.value = moved;
    slid();
  };
  track.addEventListener("pointerdown", ({ pointerType, clientX, clientY }) => {
    touch = pointerType === "touch" ? { clientX, clientY, value: track.value } : null;
  });
  track.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!touch) return;
    if (Math.abs(clientX - touch.clientX) > Math.max(SLIDE_PIXELS, Math.abs(clientY - touch.clientY))) settle();
  });
  track.addEventListener("pointerup", settle);
  track.addEventListener("keydown", () => (touch = null));
  track.addEventListener("input", () => {
    if (!touch) return slid();
    touch.moved = track.value;
    track.value = touch.value;
  });
}
