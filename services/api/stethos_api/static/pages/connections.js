// The state of live sources and outputs.

import { get, path, send } from "../api.js";
import { h } from "../dom.js";
import { count, joined, number, words } from "../format.js";
import { changed } from "../live.js";
import { severityBadge } from "../parts/badges.js";
import { action, tell } from "../parts/forms.js";
import { card, sectionHeading, table, twoLines, when } from "../parts/layout.js";
import { empty, watched } from "../parts/states.js";
import { may } from "../session.js";

const LEVELS = {
  connected: "normal",
  listening: "normal",
  failing: "major",
  stopped: "major",
};

const WITHHELD = "This key covers only some assets. Sources and outputs concern the whole plant.";

const SHARED = {
  "Name|wide": (link) => twoLines(h("b", link.name), joined(link.type, link.address)),
  "State|wide": (link) => twoLines(severityBadge(LEVELS[link.state], words(link.state)), link.error),
  "Messages|tight": (link) => twoLines(number(link.messages), link.last_message && when(link.last_message)),
  Problems: (link) =>
    twoLines(link.dead_letters ? count(link.dead_letters, "dead letter") : "–", link.last_problem),
};

async function test({ name }) {
  const { delivered, error } = await send("POST", path`v1/outputs/${name}/test`);
  if (!delivered) {
    changed();
    throw new Error(error);
  }
  tell("Test event delivered", h("p", `${name} accepted it.`));
}

const OUTPUTS = {
  ...SHARED,
  "Waiting|end": (link) => number(link.backlog),
  "Test|end": (link) => (may("admin") ? action("button", "Send a test", () => test(link)) : "–"),
};

export default function connections() {
  const list = (title, columns, none) =>
    card(
      title,
      watched(
        () => get(`v1/${title.toLowerCase()}`),
        ({ items, withheld }) => (items.length ? table(title, columns, items) : empty(withheld ? WITHHELD : none)),
      ),
    );
  return [
    sectionHeading("Set-up"),
    list(
      "Sources",
      SHARED,
      "No source is declared in the plant file. Samples can always be posted over HTTP.",
    ),
    list("Outputs", OUTPUTS, "No webhook, mail, MQTT, Teams or Slack output is declared in the plant file."),
  ];
}
