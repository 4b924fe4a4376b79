// Keys for people and machines.

import { items, path, send } from "../api.js";
import { fill, h } from "../dom.js";
import { moment, words } from "../format.js";
import { ask, checkbox, input, select, tell } from "../parts/forms.js";
import { card, sectionHeading, table } from "../parts/layout.js";
import { empty, watched } from "../parts/states.js";
import { may, session } from "../session.js";

const ROLES = [
  ["viewer", "Viewer: reads everything"],
  ["operator", "Operator: also handles alarms"],
  ["admin", "Admin: also changes the set-up"],
  ["ingest", "Ingest: only sends samples"],
];

function revoke({ id, name, is_last_admin: isLast }) {
  const warnings = [
    id === session.caller.id
      ? h("p", "You are signed in with this key, and will be signed out.")
      : h("p", "Whatever uses it is refused from now on."),
    isLast && [
      h(
        "p.problem",
        "This is the last admin key of the whole plant. Without one, no key can be created until the server " +
          "restarts with STETHOS_ADMIN_KEY. Create another first.",
      ),
      checkbox("Revoke it all the same", "force", { required: true }),
    ],
  ];
  const submit = ({ force }) => send("DELETE", path`v1/keys/${id}`, undefined, { force });
  ask(`Revoke ${name}?`, warnings, "Revoke", submit, { isDestructive: true });
}

const COLUMNS = {
  "Name|wide": (key) => h("b", key.name),
  Role: (key) => words(key.role),
  Assets: (key) => key.assets?.join(", ") ?? "All",
  Created: (key) => moment(key.created),
  Expires: (key) => (key.expires ? moment(key.expires) : "Never"),
  "Change|end": (key) =>
    h("button.danger", { "aria-label": `Revoke ${key.name}`, onclick: () => revoke(key) }, "Revoke"),
};

function showKey({ key, name }) {
  const [text, status] = [h("code", key), h("b", { role: "status" })];
  function onclick() {
    getSelection().selectAllChildren(text);
    // The newer clipboard interface is missing wherever the page is served without TLS.
    fill(status, document.execCommand("copy") ? "Copied." : "It is selected: copy it with the keyboard.");
  }
  const content = [h("p", "Copy it now: it cannot be shown again. ", status), h("pre", text)];
  tell(`The key of ${name}`, content, h("button.primary", { onclick }, "Copy"));
}

function create() {
  const fields = [
    input("Name", "name", { required: true, hint: "The person or gateway. The audit trail shows it." }),
    select("Role", "role", ROLES),
    input("Only these assets", "assets", { hint: "IDs with commas between. Empty means all." }),
    input("Last day", "expires", { type: "date", hint: "Empty means that it never expires." }),
  ];
  ask("Create a key", fields, "Create", async ({ assets, expires, ...given }) => {
    const limits = {
      assets: assets?.split(/[\s,]+/).filter(Boolean),
      expires: expires && new Date(`${expires}T23:59:59`),
    };
    showKey(await send("POST", "v1/keys", { ...given, ...limits }, { declared_only: true }));
  });
}

export default function keys() {
  if (!may("admin"))
    return [sectionHeading("Set-up"), card(null, empty("Only an admin key for the whole plant can see and manage keys."))];
  const draw = (found) =>
    found.length ? table("Keys", COLUMNS, found) : empty("No key has been created here yet.");
  return [
    sectionHeading("Set-up", h("button.primary", { onclick: create }, "Create a key")),
    card(
      null,
      watched(() => items("v1/keys"), draw, { everyS: 60 }),
    ),
  ];
}
