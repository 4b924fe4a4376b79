// Signs in with a stored key, a key in the link, the plant's single sign-on, or a key that is typed.

import { get, Refusal, request, send } from "../api.js";
import { fill, h } from "../dom.js";
import { checkbox, form, input } from "../parts/forms.js";
import { brand } from "../parts/shell.js";
import { loaded, problem } from "../parts/states.js";
import { forgetKey, keepKey, session } from "../session.js";

// After the `#`, so that the key reaches no server and no log.
const KEY_IN_LINK = /^#key=(.+)$/;
const PROVIDER_DOWN =
  "Single sign-on is not working just now. Try again later, or sign in with a key. The server’s log has the cause.";

async function identify(key) {
  if (!/^[ -~]+$/.test(key)) throw new Refusal(401, "A key has only plain letters, digits and signs.");
  const caller = await (await request("GET", "v1/me", { key })).json();
  if (caller.role === "ingest")
    throw new Refusal(401, "This key only sends samples. Use a viewer, operator or admin key.");
  session.caller = caller;
}

/** A key that could not be checked is not asked for again. */
async function identifyOnceBack(key) {
  try {
    await identify(key);
  } catch (error) {
    if (!error.isOutage) throw error;
    await new Promise((retry) => showCard("Waiting for the server", problem(error, retry)));
    await identifyOnceBack(key);
  }
}

const showCard = (title, ...content) =>
  fill(document.body, h("main.sign-in", h("div.card", brand(), h("h1", title), content)));

async function keyFromAddress() {
  const [linked, returned] = [location.hash.match(KEY_IN_LINK), new URLSearchParams(location.search)];
  if (!linked && !returned.has("state") && !returned.has("provider")) return null;
  history.replaceState(null, "", location.pathname + (sessionStorage.getItem("stethos.page") ?? ""));
  sessionStorage.removeItem("stethos.page");
  if (returned.has("provider")) throw new Error(PROVIDER_DOWN);
  return linked ? linked[1] : (await send("POST", "sign-in/finish", Object.fromEntries(returned))).key;
}

function prompt(failure, done) {
  const [other, earlier] = [h("div.region"), h("div.region", failure && problem(failure))];
  const hint = "stethos serve prints the admin key when it first starts.";
  const fields = [
    input("Key", "key", { type: "password", required: true, autocomplete: "current-password", hint }),
    checkbox("Stay signed in on this device", "lasting"),
  ];
  async function submit({ key, lasting }) {
    fill(earlier);
    await identify(key ?? "");
    keepKey(key, lasting);
    done();
  }
  showCard("Sign in", earlier, form(fields, "Sign in", submit), other);
  document.querySelector("input").focus();
  const onclick = () => sessionStorage.setItem("stethos.page", location.hash);
  const offer = (ways) =>
    ways.single_sign_on && h("a.button", { href: "sign-in/start", onclick }, "Use single sign-on");
  fill(other, loaded(() => get("sign-in"), offer));
}

export async function signIn() {
  addEventListener("hashchange", () => KEY_IN_LINK.test(location.hash) && location.reload());
  let failure = null;
  try {
    const given = await keyFromAddress();
    if (given) keepKey(given, false);
    if (session.key) return await identifyOnceBack(session.key);
  } catch (error) {
    if (error.status === 401) forgetKey();
    failure = error;
  }
  await new Promise((done) => prompt(failure, done));
}
