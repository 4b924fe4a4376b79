// Imports a file in three steps: choose it, see what would change, see what did.

import { ORIGIN, send } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { changeList } from "./change-list.js";
import { ask, checkbox, input, tell } from "./forms.js";

// More would be read by nobody. The API's answer has them all.
const MOST_SHOWN = 100;

function group(title, names, line) {
  if (!names.length) return null;
  const rest = names.length - MOST_SHOWN;
  return h(
    "section.stack",
    h("h3", `${title} (${names.length})`),
    line ? h("ul.rows", names.slice(0, MOST_SHOWN).map(line)) : h("p", names.slice(0, MOST_SHOWN).join(", ")),
    rest > 0 && h("p.small", `And ${count(rest, "other")}`),
  );
}

function outcomeView({ created, deleted = [], unchanged = [], changes }, titles) {
  const changed = (name) => h("li", h("code", name), changeList(changes[name]));
  return [
    group(titles.deleted, deleted),
    group(titles.changed, Object.keys(changes), changed),
    group(titles.created, created),
    unchanged.length > 0 && h("p.small", `${unchanged.length} unchanged`),
  ];
}

async function preview(title, address, file, query, isRepeated = false) {
  const planned = await send("POST", address, file, { ...query, dry_run: true });
  if (!planned.created.length && !planned.deleted?.length && !Object.keys(planned.changes).length)
    return tell("Nothing to import", h("p", `${file.name} holds nothing that differs from what is stored.`));
  async function carryOut() {
    try {
      const done = await send("POST", address, file, query, { "If-Match": planned[ORIGIN].version });
      tell(`${file.name} was imported`, outcomeView(done, { created: "Added", changed: "Changed", deleted: "Removed" }));
    } catch (refusal) {
      if (refusal.status !== 412) throw refusal;
      await preview(title, address, file, query, true);
    }
  }
  const content = [
    h("p", isRepeated && "Someone has changed these meanwhile. ", `Nothing of ${file.name} is saved yet.`),
    outcomeView(planned, { created: "To add", changed: "To change", deleted: "To remove" }),
  ];
  ask(title, content, "Import", carryOut, { isDestructive: query.replace });
}

/** `queryOf(file)` gives what the route must know beside the file. */
export function importDialog(title, address, { accept, hint, replacing, queryOf = () => ({}) }) {
  const field = input("File", "file", { type: "file", accept, required: true, hint });
  ask(title, [field, checkbox(replacing, "replace")], "Preview", async ({ replace }) => {
    const [file] = field.querySelector("input").files;
    // A copy, so that what is imported is what was previewed.
    const copy = new File([await file.arrayBuffer()], file.name);
    await preview(title, address, copy, { ...queryOf(file), replace });
  });
}
