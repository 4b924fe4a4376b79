// The card that shows a machine's train, and turns into its editor.

import { path } from "../api.js";
import { fill, h } from "../dom.js";
import { changed } from "../live.js";
import { remember } from "../router.js";
import { may } from "../session.js";
import { unsaved } from "../unsaved.js";
import { card } from "./layout.js";
import { loaded } from "./states.js";
import { trainDrawing } from "./train-drawing.js";

// An editor that was typed in is still there when the reader comes back.
const left = () => unsaved(".train-editor");

/** The card's `show(train, spec, news)` redraws the drawing, and leaves an open editor alone. */
export function machineCard(id, { isEditing, onsaved }) {
  const [drawing, editing] = [h("div.region"), h("div.region", { oneditorclosed: close })];
  const edit = may("admin", id) && h("button", { onclick: open }, "Edit the train");

  function open() {
    [drawing.hidden, edit.hidden] = [true, true];
    const editor = async () => (await import("./train-editor.js")).trainEditor(id);
    fill(editing, left() ?? loaded(editor, (content) => content));
  }

  function close({ detail: saved }) {
    [drawing.hidden, edit.hidden] = [false, false];
    fill(editing);
    remember({ edit: null });
    edit.focus();
    if (saved) onsaved(saved);
    changed();
  }

  if ((isEditing || left()) && edit) open();
  const sisters = h("a.button", { href: path`#/assets/${id}/sisters` }, "Sister machines");
  const show = (train, spec, news) => fill(drawing, trainDrawing(train, spec, news));
  return Object.assign(card("The machine", [drawing, editing], [sisters, edit]), { show });
}
