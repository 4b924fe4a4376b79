// Forms that were typed in and then left. Each is there again when the reader comes back to its address.

import { session } from "./session.js";

const places = new Map();
const here = () => location.hash.split("?")[0];

/** From its first change on, `element` is kept until it is discarded. */
export function keepUnsaved(element) {
  const place = here();
  element.addEventListener("input", () => places.set(element, place));
  return element;
}

/** For a change that is no typing, such as removing a row. */
export const touch = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));
export const isUnsaved = (element) => places.has(element);
export const discard = (element) => places.delete(element);

/** What was left at this address: a `form` of the page, or a `dialog`. */
export const unsaved = (tag) => [...places].find(([each, place]) => place === here() && each.matches(tag))?.[0];

// A reload would lose them, so the browser asks first. Signing out must not wait for that.
addEventListener("beforeunload", (event) => places.size > 0 && session.key && event.preventDefault());
