// What differs between two versions of a document, and how one person's changes go on top of another's.

const isMap = (value) => value?.constructor === Object;
const keysOf = (...maps) => [...new Set(maps.flatMap((map) => Object.keys(map ?? {})))];
const isSame = (one, other) => differences(one, other).length === 0;

/** Each differing value, as the `place` that leads to it, `before` and `after`. Missing is the same as null. */
export function differences(before, after, place = []) {
  if (isMap(before) && isMap(after))
    return keysOf(before, after).flatMap((key) => differences(before[key], after[key], [...place, key]));
  return JSON.stringify(before ?? null) === JSON.stringify(after ?? null) ? [] : [{ place, before, after }];
}

// A sensor's limits are a list, but each is a thing of its own, known by what it is `of`.
const bySubject = (limits) => Object.fromEntries(limits.map((each) => [each.of, each]));
const areLimits = (list) =>
  Array.isArray(list) && list.every((each) => each?.of) && keysOf(bySubject(list)).length === list.length;

/** `stored`, with whatever `typed` changed from `opened`. Where both changed one value, `typed` wins. */
export function merged(opened, typed, stored) {
  if (isSame(opened, typed)) return stored;
  if ([opened, typed, stored].every(areLimits))
    return Object.values(merged(...[opened, typed, stored].map(bySubject))).filter(Boolean);
  if (![opened, typed, stored].every(isMap)) return typed;
  const entry = (key) => [key, merged(opened[key], typed[key], stored[key])];
  return Object.fromEntries(keysOf(stored, typed).map(entry));
}

/** The fields that `typed` changed from `opened`, for a write that leaves the others alone. Null empties one. */
export function changedFields(opened, typed) {
  const changed = keysOf(opened, typed).filter((key) => !isSame(opened[key], typed[key]));
  return Object.fromEntries(changed.map((key) => [key, typed[key] ?? null]));
}
