// Creates or edits an entry of the knowledge graph. The ontology says which fields it has.

import { items, path } from "../api.js";
import { changedFields } from "../changes.js";
import { fill, h } from "../dom.js";
import { draft } from "../draft.js";
import { words } from "../format.js";
import { byName } from "../searching.js";
import { touch } from "../unsaved.js";
import { ask, input, select, textarea, typedIn, values } from "./forms.js";
import { loaded } from "./states.js";

const MOST_CANDIDATES = 10_000;
const SENTENCES = ["name", "check"];

function attributeField([name, { choices, many }], known) {
  if (many)
    return textarea(words(name), name, { value: known[name]?.join("\n"), rows: 2, hint: "One on each line" });
  if (choices.length)
    return select(words(name), name, [["", "Not stated"], ...choices.map((each) => [each, words(each)])], {
      value: known[name],
    });
  if (SENTENCES.includes(name))
    return textarea(words(name), name, { value: known[name], rows: 2, required: name === "name" });
  return input(words(name), name, { value: known[name] });
}

/** Keeps `linked[relation]`, a list of identifiers, as the reader adds and removes links. */
function relationField(relation, target, linked) {
  function draw(candidates) {
    const list = h("ul.rows");
    function set(ids) {
      linked[relation] = [...new Set(ids)];
      const row = ({ id, name }) => {
        const onclick = () => (touch(list), set(linked[relation].filter((other) => other !== id)));
        return h(
          "li",
          name,
          h("button.plain", { type: "button", "aria-label": `Unlink ${name}`, onclick }, "×"),
        );
      };
      fill(list, candidates.filter(({ id }) => linked[relation].includes(id)).map(row));
    }
    function onclick() {
      const chosen = picker.querySelector("select");
      if (chosen.value) set([...linked[relation], chosen.value]);
      chosen.value = "";
    }
    const options = candidates.map(({ id, name }) => [id, name]).sort((a, b) => byName(a[1], b[1]));
    const picker = select(words(target), relation, [["", "Choose…"], ...options]);
    set(linked[relation]);
    return [list, h("div.actions", picker, h("button", { type: "button", onclick }, "Link"))];
  }
  return h(
    "fieldset",
    h("legend", words(relation)),
    loaded(() => items("v1/knowledge/entities", { class: target, limit: MOST_CANDIDATES }), draw),
  );
}

async function freeIdentifier(entityClass, name) {
  const id = `${entityClass}.${
    name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "_")
      .slice(0, 40)
      .replace(/^_|_$/g, "") || "entry"
  }`;
  const taken = new Set(
    (await items("v1/knowledge/entities", { q: id, limit: MOST_CANDIDATES })).map((entity) => entity.id),
  );
  let copy = 1;
  while (taken.has(copy > 1 ? `${id}_${copy}` : id)) copy += 1;
  return copy > 1 ? `${id}_${copy}` : id;
}

/** `stored`, with the items that were added to and taken from `opened`. */
function withEdits(stored = [], opened = [], typed = []) {
  const kept = stored.filter((each) => typed.includes(each) || !opened.includes(each));
  return [...new Set([...kept, ...typed.filter((each) => !opened.includes(each))])];
}

export function editEntity(ontology, entity) {
  const known = entity?.values ?? {};
  const [attributes, relations] = [h("div.region"), h("div.region")];
  const [refill, write] = [typedIn(attributes), draft(entity, (each) => each.values)];
  const linked = Object.fromEntries(Object.keys(ontology.relations).map((name) => [name, known[name] ?? []]));
  let entityClass = entity?.class ?? "fault";
  const ownRelations = () => Object.entries(ontology.relations).filter(([, { of }]) => of === entityClass);

  function draw() {
    const [name, ...others] = Object.entries(ontology.classes[entityClass]).map((attribute) =>
      attributeField(attribute, known),
    );
    fill(attributes, name, h("div.fields", others));
    refill();
    fill(
      relations,
      ownRelations().map(([relation, { to }]) => relationField(relation, to, linked)),
    );
  }

  function read() {
    const lines = (text = "") => text.split("\n").filter((line) => line.trim());
    const given = Object.entries(values(attributes)).map(([name, text]) => [
      name,
      ontology.classes[entityClass][name].many ? lines(text) : text,
    ]);
    // A choice that was made but not yet linked is meant too.
    const chosen = values(relations);
    const links = ownRelations().map(([name]) => [name, [...new Set([...linked[name], chosen[name]])].filter(Boolean)]);
    return Object.fromEntries([...given, ...links]);
  }

  /** Only what was changed here, so that a colleague's other changes stay. */
  function patch({ values: stored }) {
    const changed = Object.entries(changedFields(opened, read()));
    const onTop = (name, typed) => (Array.isArray(typed) ? withEdits(stored[name], opened[name], typed) : typed);
    return Object.fromEntries(changed.map(([name, typed]) => [name, onTop(name, typed)]));
  }

  async function save() {
    if (entity) return write("PATCH", path`v1/knowledge/entities/${entity.id}`, patch);
    const body = { class: entityClass, ...read() };
    const id = await freeIdentifier(entityClass, body.name ?? "");
    await write("PUT", path`v1/knowledge/entities/${id}`, body);
    location.hash = path`#/knowledge/graph/${id}`;
  }

  draw();
  const opened = read();
  const classes = Object.keys(ontology.classes).map((name) => [name, words(name)]);
  const classField =
    !entity &&
    select("Class", "class", classes, {
      value: entityClass,
      onchange: ({ target }) => ((entityClass = target.value), draw()),
    });
  ask(entity ? `Edit this ${entityClass}` : "New entry", [classField, attributes, relations], "Save", save);
}
