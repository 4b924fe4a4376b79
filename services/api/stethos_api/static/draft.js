// Writes that build on what the reader was shown, so that a colleague's newer save is never overwritten unseen.

import { get, ORIGIN, send } from "./api.js";
import { differences } from "./changes.js";

const OUTDATED = 412;

/**
 * Gives `save(method, address, body)` for `seen`, an answer of `get`. For something new, `seen` is null.
 * If a colleague saved first, it throws a refusal with their `changes`, and the next call builds on their
 * version. `body` may be a function of that version. `shown` picks the fields whose changes are worth telling.
 */
export function draft(seen, shown = (whole) => whole) {
  let latest = seen;
  return async function save(method, address, body) {
    const headers = seen ? { "If-Match": latest[ORIGIN].version } : { "If-None-Match": "*" };
    try {
      const answer = await send(method, address, body instanceof Function ? body(latest) : body, {}, headers);
      if (answer?.[ORIGIN]) latest = answer;
      return answer;
    } catch (refusal) {
      // What was deleted cannot be read, and so stays refused.
      const newer = seen && refusal.status === OUTDATED && (await get(seen[ORIGIN].address).catch(() => null));
      if (newer) [refusal.changes, latest] = [differences(shown(latest), shown(newer)), newer];
      throw refusal;
    }
  };
}
