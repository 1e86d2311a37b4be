// Keeps a pressed control at its position on the screen while the panels above it change height.
// The browser's own scroll anchoring holds the topmost visible element instead, and Safari has none.

const RELEASE_DELAY_MS = 1000; // The panels are updated after a tap has ended.

let anchor = null;
let releaseTimer;

export const releaseScrollAnchor = () => void (anchor = null);

function restoreAnchorPosition() {
  if (!anchor?.element.offsetParent) return; // It is hidden, removed or fixed.
  scrollBy(0, anchor.element.getBoundingClientRect().top - anchor.top);
}

export function anchorPressedControls() {
  const main = document.querySelector("main");
  main.addEventListener("pointerdown", ({ target }) => {
    clearTimeout(releaseTimer);
    // A text field is left out, because the browser scrolls it clear of the on-screen keyboard.
    const element = target.closest("input[type=range], input[type=checkbox], button, canvas");
    anchor = element && { element, top: element.getBoundingClientRect().top };
  }, { capture: true });
  addEventListener("pointerup", () => (releaseTimer = setTimeout(releaseScrollAnchor, RELEASE_DELAY_MS)));
  // These events start a scroll by the user.
  for (const type of ["pointercancel", "wheel", "keydown"]) addEventListener(type, releaseScrollAnchor, { passive: true });

  // An observer is called after layout and before painting, so the displacement is never visible.
  const observer = new ResizeObserver(restoreAnchorPosition);
  for (const panel of main.querySelectorAll(".card, .card > div")) observer.observe(panel);
}
