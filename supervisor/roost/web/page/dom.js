// Building and updating elements. Text only ever becomes a text node.

/**
 * An element. `tag` may be followed by classes, as in `p.muted`, and an `on…` attribute is a listener.
 * @template {string} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} attributes
 * @param {Child[]} children
 * @returns {(Tag extends `${infer Name}.${string}` ? Name : Tag) extends infer Name extends keyof HTMLElementTagNameMap
 *   ? HTMLElementTagNameMap[Name] : HTMLElement}
 */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : String(value));
  }
  append(element, children);
  return /** @type {any} */ (element);
}

/** @param {Element} parent @param {Child} child */
function append(parent, child) {
  if (Array.isArray(child)) for (const each of child) append(parent, each);
  else if (child !== false && child != null) parent.append(typeof child === "number" ? String(child) : child);
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  append(parent, children);
}

/** @type {WeakMap<Element, string>} */
const sources = new WeakMap();

/**
 * Show one element for each item, and keep those whose item is unchanged, with their focus and whatever was typed.
 * @template T
 * @param {Element} parent @param {T[]} items @param {(item: T) => Element} render
 */
export function list(parent, items, render) {
  const spare = new Map([...parent.children].map((child) => [sources.get(child), child]));
  const wanted = items.map((item) => {
    const source = JSON.stringify(item);
    const element = spare.get(source) ?? render(item);
    spare.delete(source);
    sources.set(element, source);
    return element;
  });
  const focused = parent.contains(document.activeElement) && document.activeElement?.getAttribute("href");
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const element of wanted) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
  if (focused && !parent.contains(document.activeElement)) {
    [...parent.querySelectorAll("a")].find((a) => a.getAttribute("href") === focused)?.focus({ preventScroll: true });
  }
}

/**
 * The same, for one item or none.
 * @template T
 * @param {Element} parent @param {T | false | null | undefined} item @param {(item: T) => Element} render
 */
export function show(parent, item, render) {
  list(parent, item ? [item] : [], render);
}

/** Do `work` once, when the element comes near the viewport. @param {Element} element @param {() => unknown} work */
export function whenNear(element, work) {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      work();
    },
    { rootMargin: "1200px" },
  );
  observer.observe(element);
}

const ICONS = {
  inbox: "M4 13l3-8h10l3 8v6H4zM4 13h5l1 2.500h4l1-2.500h5",
  agents: "M9 6h11M9 12h11M9 18h11M4.500 6h.1M4.500 12h.1M4.500 18h.1",
  tasks: "M4 7l2 2 3-4M4 16l2 2 3-4M13 7h7M13 16h7",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4 4",
  usage: "M6 20v-7M12 20V5M18 20V10",
  device: "M8 3h8a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H8a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM11 17.500h2",
  back: "M14 5l-7 7 7 7",
  send: "M12 19V5M6 11l6-6 6 6",
  add: "M12 5v14M5 12h14",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", ICONS[name]);
  return svg;
}
