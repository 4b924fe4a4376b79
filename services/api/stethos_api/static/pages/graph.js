// Browses the knowledge graph, one entry and its neighbours at a time.

import { get, path, request } from "../api.js";
import { download, h } from "../dom.js";
import { draft } from "../draft.js";
import { count, words } from "../format.js";
import { editEntity } from "../parts/entity-form.js";
import { action, ask, input, select } from "../parts/forms.js";
import { importDialog } from "../parts/import-dialog.js";
import { card, facts, sectionHeading, tag } from "../parts/layout.js";
import { empty, watched } from "../parts/states.js";
import { may } from "../session.js";

const LISTED = 30;
// The search stays as the reader follows links from entry to entry.
const search = { q: "", class: "" };

const link = ({ id, name }) => h("a", { href: path`#/knowledge/graph/${id}` }, name);

function finder(ontology) {
  // With nothing typed, the list starts where the graph does.
  const load = () =>
    get("v1/knowledge/entities", {
      q: search.q,
      class: search.class || (search.q ? "" : "equipment"),
      limit: LISTED,
    });
  function draw({ items, next }) {
    if (!items.length) return empty("No entry matches.");
    return [
      h(
        "ul.rows",
        items.map((entity) => h("li", link(entity), tag(words(entity.class)))),
      ),
      next && h("p.small", "There are more: narrow the search."),
    ];
  }
  const region = watched(load, draw, { everyS: 60 });
  const oninput = ({ target }) => ((search[target.name] = target.value), region.refresh());
  const classes = Object.entries(ontology.counts).map(([name, total]) => [name, `${words(name)} (${total})`]);
  const fields = [
    input("Search", "q", { type: "search", value: search.q, oninput }),
    select("Class", "class", [["", "Any"], ...classes], { value: search.class, oninput }),
  ];
  return card("Entries", [h("div.fields", fields), region]);
}

function remove(entity) {
  const save = draft(entity, ({ values }) => values);
  async function submit() {
    await save("DELETE", path`v1/knowledge/entities/${entity.id}`);
    location.hash = "#/knowledge/graph";
  }
  const warning = h("p", `Its ${count(entity.neighbours.length, "link")} will go with it.`);
  ask(`Delete “${entity.name}”?`, warning, "Delete", submit, { isDestructive: true });
}

function entry(entity, ontology) {
  const isAttribute = ([name]) =>
    !["class", "name"].includes(name) && !Object.hasOwn(ontology.relations, name);
  const attributes = Object.entries(entity.values)
    .filter(isAttribute)
    .map(([name, value]) => [words(name), [value].flat().join(", ")]);
  const branch = ([relation, others]) =>
    h(
      "section",
      h("h3", words(relation)),
      h(
        "ul",
        others.map((other) => h("li", link(other))),
      ),
    );
  const buttons = may("admin") &&
    entity.class in ontology.classes && [
      h("button", { onclick: () => editEntity(ontology, entity) }, "Edit"),
      h("button.danger", { onclick: () => remove(entity) }, "Delete"),
    ];
  const content = [
    facts({ Class: words(entity.class), ...Object.fromEntries(attributes) }),
    h("div.neighbours", [...Map.groupBy(entity.neighbours, (other) => other.relation)].map(branch)),
  ];
  return card(entity.name, content, buttons);
}

const importFile = () =>
  importDialog("Import knowledge", "v1/knowledge/import", {
    accept: ".yaml,.yml,.csv,.xlsx,.ttl",
    hint: "YAML, CSV, Excel or Turtle. It is added to the graph, all or nothing.",
    replacing: "Also remove from the graph whatever the file lacks",
    queryOf: ({ name }) => ({ format: name.split(".").at(-1).toLowerCase().replace("yml", "yaml") }),
  });

export default async function graph({ id }) {
  const load = () => get(path`v1/knowledge/entities/${id}`);
  const [ontology, first] = await Promise.all([get("v1/knowledge/ontology"), id && load()]);
  const exportFile = async () =>
    download("knowledge.xlsx", await (await request("GET", "v1/knowledge/export?format=xlsx")).blob());
  const actions = [
    action("button", "Export", exportFile),
    may("admin") && [
      h("button", { onclick: importFile }, "Import"),
      h("button.primary", { onclick: () => editEntity(ontology) }, "New entry"),
    ],
  ];
  const shown = id
    ? watched(load, (entity) => entry(entity, ontology), { first, everyS: 60 })
    : card(
        null,
        empty(
          "Choose an entry to see its links: from a machine to its parts, their faults, and each fault’s symptoms, causes and remedies.",
        ),
      );
  return [
    sectionHeading("Knowledge", actions),
    h("div.columns.reversed", finder(ontology), h("div.stack", { class: id && "foremost" }, shown)),
  ];
}
