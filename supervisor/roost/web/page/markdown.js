// Markdown, which the daemon parses into a tree. Until that comes, the text is shown as it is.

import { call, pause, Refusal, serially } from "./api.js";
import { fill, h } from "./dom.js";

const TAGS = /^(p|br|hr|a|em|strong|s|code|pre|blockquote|ul|ol|li|h[1-6]|table|thead|tbody|tr|th|td)$/;
const BATCH = 50;
const RETRY = 2000;

/** @type {[HTMLElement, string][]} */
const waiting = [];

const parse = serially(async () => {
  while (waiting.length) {
    const batch = waiting.splice(0, BATCH);
    try {
      /** @type {MarkdownNode[][]} */
      const trees = await call("POST", "/web/markdown", { texts: batch.map(([, text]) => text) });
      for (const [index, tree] of trees.entries()) fill(batch[index][0], tree.map(build));
    } catch (error) {
      if (error instanceof Refusal) continue;
      await pause(RETRY);
      waiting.push(...batch.filter(([element]) => element.isConnected));
    }
  }
});

/** @param {MarkdownNode} node @returns {Child} */
function build(node) {
  if (typeof node === "string") return node;
  const [tag, { href, start }, ...children] = node;
  const attributes = tag === "a" ? { href, title: href, target: "_blank", rel: "noreferrer" } : { start };
  return h(TAGS.test(tag) ? tag : "span", attributes, children.map(build));
}

/** @param {string} text */
export function markdown(text) {
  const element = h("div.markdown", {}, h("p.verbatim", {}, text));
  if (waiting.push([element, text]) === 1) queueMicrotask(parse);
  return element;
}
