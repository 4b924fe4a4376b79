// Recording a failure that raised no alarm, and correcting a record.

import { get, path, send } from "../api.js";
import { h } from "../dom.js";
import { draft } from "../draft.js";
import { byName } from "../searching.js";
import { action, ask, input, select } from "./forms.js";
import { recordFields } from "./record-fields.js";

const RECORDS = "v1/maintenance/records";

export function failureButton() {
  async function open() {
    const assets = Object.entries(await get("v1/fleet/names"));
    const { content, read } = recordFields();
    const named = assets.map(([id, name]) => [id, name === id ? id : `${name} (${id})`]);
    const which = h(
      "div.fields",
      select("Machine", "asset", [["", ""], ...named.sort(([, a], [, b]) => byName(a, b))], { required: true }),
      input("When it failed", "time", { type: "datetime-local", required: true }),
    );
    const about = h("p", "For a failure that raised no alarm. If there was one, close it with a record.");
    ask("Record a failure", [about, which, content], "Save record", ({ asset, time }) =>
      send("POST", RECORDS, { ...read(), asset, time: new Date(time).toISOString() }),
    );
  }
  return action("button", "Record a failure", open);
}

export function recordActions({ id }) {
  const address = `${RECORDS}/${path`${id}`}`;
  async function edit() {
    const record = await get(address);
    const [{ content, read }, save] = [recordFields(record), draft(record)];
    ask("Correct the record", content, "Save record", () => save("PATCH", address, read()));
  }
  async function remove() {
    const save = draft(await get(address));
    const warning = h("p", "It no longer counts in any figure. The audit trail keeps what it said.");
    ask("Delete this record?", warning, "Delete", () => save("DELETE", address), { isDestructive: true });
  }
  return h("div.actions", action("button", "Edit", edit), action("button.danger", "Delete", remove));
}
