// Finding and ordering names as people do.

/** Puts fan-13 before fan-101. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Whether `text` holds every word of `search`, in any case and order. */
export function hasWords(text, search) {
  const lowered = text.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lowered.includes(word));
}
