// A machine beside its sisters, with the odd one out marked.

import { get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { count, indicatorLabel, joined, number } from "../format.js";
import { conditionBadge, meter, severityBadge } from "../parts/badges.js";
import { form, input, select } from "../parts/forms.js";
import { card, heading, table, twoLines, when } from "../parts/layout.js";
import { empty } from "../parts/states.js";
import { assetLink } from "../parts/tables.js";
import { remember } from "../router.js";

const FEWEST_MACHINES = 3;
const FIRST_SHOWN = "Velocity RMS (mm/s)";

const measure = ({ indicator, unit }) => (indicator === "value" ? "Telemetry" : indicatorLabel(indicator, unit));
const place = ({ sensor, channel, indicator, unit }) =>
  indicator === "value" ? `${channel}${unit && ` (${unit})`}` : `${sensor} · ${channel}`;

function comparison(machines, series) {
  const columns = {
    "Machine|wide": (machine) =>
      twoLines(assetLink(machine.id, machine.name), joined(machine.line, machine.rpm && `${number(machine.rpm)} rpm`)),
    Condition: (machine) => twoLines(conditionBadge(machine), when(machine.time)),
  };
  for (const each of series) {
    const highest = Math.max(...Object.values(each.readings).map(({ value }) => Math.abs(value))) || 1;
    // A table's title ends at a bar.
    columns[place(each).replaceAll("|", "¦")] = ({ id }) => {
      if (!Object.hasOwn(each.readings, id)) return "–";
      const { value, odd } = each.readings[id];
      const bar = h("span.measure", meter(Math.abs(value) / highest, odd ? "major" : "plain"), h("b", number(value)));
      return twoLines(bar, odd && severityBadge("major", odd));
    };
  }
  return table("Sister machines", columns, machines);
}

function oddOnes(machines, series) {
  const compared = machines.filter(({ id }) => series.some((each) => Object.hasOwn(each.readings, id)));
  if (compared.length < FEWEST_MACHINES) return h("p", "It takes three machines with recent readings to tell an odd one.");
  const rows = machines
    .filter((machine) => machine.odd)
    .map(({ id, name }) => {
      const odd = series.filter((each) => each.readings[id]?.odd);
      const [first] = odd.filter((each) => measure(each) === FIRST_SHOWN).concat(odd);
      const more = odd.length > 1 ? ` It differs in ${count(odd.length - 1, "more reading")}.` : "";
      const how = `${measure(first)} at ${place(first)} is ${first.readings[id].odd}.${more}`;
      return h("li", severityBadge("major", "Odd one out"), " ", assetLink(id, name), ": ", how);
    });
  return rows.length ? h("ul.rows", rows) : h("p", "None stands out. A machine is held only against two or more others that run at its speed.");
}

function draw({ machines, series, left_out: leftOut }, wanted) {
  if (machines.length < 2)
    return card(null, empty("No other machine has this kind, speed, power and a sensor of the same name. Name some below."));
  const measures = [...new Set(series.map(measure))];
  const withOdd = series.filter((each) => Object.values(each.readings).some(({ odd }) => odd)).map(measure);
  const value = [wanted, withOdd.includes(FIRST_SHOWN) ? FIRST_SHOWN : withOdd[0], FIRST_SHOWN, measures[0]].find(
    (each) => measures.includes(each),
  );
  const region = h("div.region");
  const show = (shown) => fill(region, comparison(machines, series.filter((each) => measure(each) === shown)));
  const onchange = ({ target }) => (remember({ measure: target.value }), show(target.value));
  show(value);
  const chooser = value && select("Compare", "measure", measures.map((each) => [each, each]), { value, onchange });
  const about = `The median of each machine's last nine readings while it ran.`;
  return [
    card(null, oddOnes(machines, series)),
    card("Side by side", [region, h("p.small", about, leftOut > 0 && ` ${leftOut} more are further away.`)], chooser),
  ];
}

export default async function sisters({ id, query }) {
  const load = (names = "") => get(path`v1/assets/${id}/sisters`, { with: names.split(/[\s,;]+/) });
  const first = await load(query.with);
  const region = h("div.region", draw(first, query.measure));
  const hint = "Their IDs, with commas between. Leave it empty for the nearest of the same build.";
  const choice = form(input("Compare with", "with", { value: query.with, hint }), "Compare", async (given) => {
    fill(region, draw(await load(given.with)));
    remember({ with: given.with });
  });
  return [heading("Sister machines", { above: assetLink(id, first.machines[0].name) }), region, card(null, choice)];
}
