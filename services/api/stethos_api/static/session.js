// The key, and who holds it.

const STORED = "stethos.key";
// Changes with each sign-out. A tab notes it with its key, so that one that slept through it is signed out too.
const ROUND = "stethos.round";
const ROLES = ["viewer", "operator", "admin"];

const round = () => localStorage.getItem(ROUND) ?? "";
if ((sessionStorage.getItem(ROUND) ?? "") !== round()) sessionStorage.removeItem(STORED);

export const session = { key: sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED), caller: null };

/** Whether the key covers only some assets. */
export const isLimited = () => session.caller.assets !== null;

/** An admin's change to one asset names that `asset`. Any other concerns the whole plant. */
export function may(role, asset) {
  const isCovered = !isLimited() || (asset ? session.caller.assets.includes(asset) : role !== "admin");
  return isCovered && ROLES.indexOf(session.caller.role) >= ROLES.indexOf(role);
}

/** Unless `lasting`, the key goes when the tab is closed. */
export function keepKey(key, lasting) {
  session.key = key;
  sessionStorage.setItem(ROUND, round());
  (lasting ? localStorage : sessionStorage).setItem(STORED, key);
}

export function forgetKey() {
  for (const storage of [sessionStorage, localStorage])
    if (storage.getItem(STORED) === session.key) storage.removeItem(STORED);
  session.key = null;
}

/** Signs this tab out. Reloading leaves nothing of the plant in memory. */
export function signOut() {
  forgetKey();
  location.reload();
}

/** Signs out every tab of this browser, and has the server end a key that single sign-on made. */
export async function signOutEverywhere() {
  localStorage.removeItem(STORED);
  localStorage.setItem(ROUND, Date.now());
  await leave();
}

async function leave() {
  const headers = { Authorization: `Bearer ${session.key}` };
  forgetKey();
  // With the server away, the key is still forgotten here, and ends at its own time.
  await fetch("v1/sign-out", { method: "POST", headers, signal: AbortSignal.timeout(3000) }).catch(() => {});
  location.reload();
}

addEventListener("storage", ({ key }) => key === ROUND && session.key && leave());
