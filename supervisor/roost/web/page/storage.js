// What this device keeps: its secret, drafts, comments, and prompts that are not sent yet.

/** @template T @param {string} key @param {T} otherwise @returns {T} */
export function recall(key, otherwise) {
  return JSON.parse(localStorage.getItem(key) ?? "null") ?? otherwise;
}

/** An empty value forgets the key. @param {string} key @param {unknown} value */
export function remember(key, value) {
  if (!value || (Array.isArray(value) && !value.length)) localStorage.removeItem(key);
  else localStorage.setItem(key, JSON.stringify(value));
}

/** Have a box keep its text through a reload. @param {string} key @param {HTMLTextAreaElement} box */
export function keepDraft(key, box) {
  box.value = recall(key, "");
  box.addEventListener("input", () => remember(key, box.value));
}

/** For a request that may be repeated, and must count once. */
export function freshKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
