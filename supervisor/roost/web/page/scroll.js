// Holding the page at a place while its content is still coming in.

/** @type {{move: () => unknown, y: number, height: number} | null} */
let held = null;

/** Scroll with `move`, and again as the page grows, until the person takes over. @param {(() => unknown) | null} move */
export function hold(move) {
  move?.();
  held = move && { move, y: scrollY, height: document.documentElement.scrollHeight };
}

export function isHeld() {
  return !!held;
}

history.scrollRestoration = "manual"; // the browser would restore it before the view has loaded
new ResizeObserver(() => held && hold(held.move)).observe(document.body);
addEventListener("pointerdown", () => hold(null));
addEventListener("scroll", () => {
  if (held?.height === document.documentElement.scrollHeight && held.y !== scrollY) hold(null);
});
