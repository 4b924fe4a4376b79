// Sets a sensor's own limit on the trend of what it limits: by a click at its height, or by typing it.

import { h } from "../dom.js";
import { changed } from "../live.js";
import { checkbox, choices, form, values } from "./forms.js";
import { levelFields, levelsOf, sensorDraft, withLimit } from "./own-limits.js";

const SIDES = [
  ["above", "Alarm above"],
  ["below", "Alarm below"],
];

/** What a limit on a series may be `of`: this channel's first, and then every channel's. */
function namesFor(channel, indicator) {
  if (indicator === "value") return [channel];
  return [`${channel}/${indicator}`, ...(indicator === "rms" ? [channel] : []), indicator];
}

export function ownLimit({ limits = [] } = {}, channel, indicator) {
  return namesFor(channel, indicator)
    .map((name) => limits.find((each) => each.of === name))
    .find(Boolean);
}

export const linesOf = (limit) =>
  [...levelsOf(limit?.above), ...levelsOf(limit?.below)].map(([severity, value]) => ({ severity, value }));

/** Gives the `content`, the `lines()` as typed so far, and `pick(height)`. `onclose` ends it, saved or not. */
export async function limitEditor(asset, sensor, [channel, indicator], { onchange, onclose }) {
  const { sensor: declared, save } = await sensorDraft(asset, sensor);
  const old = ownLimit(declared, channel, indicator);
  let [side, level] = ["above", "moderate"];
  const onfocus = ({ target }) => point(target.name);
  const fields = Object.fromEntries(
    SIDES.map(([name]) => [name, levelFields(old?.[name], { onfocus, oninput: onchange })]),
  );
  const hint = h("p.small", { role: "status" });
  const everywhere =
    indicator !== "value" && checkbox("On every channel", "everywhere", { checked: old?.of === indicator });
  const typed = () => ({ above: values(fields.above), below: values(fields.below) });

  function point(name) {
    level = name;
    for (const [each, element] of Object.entries(fields)) element.hidden = each !== side;
    hint.textContent = `A click on the plot sets the ${level} limit. Pick another field to set that one. Empty them all to remove the limit.`;
  }

  function pick(height) {
    fields[side].querySelector(`[name=${level}]`).value = Number(height.toPrecision(3));
    onchange();
  }

  async function submit(given) {
    const own = old && old.of !== indicator ? old.of : namesFor(channel, indicator)[0];
    const limit = { of: given.everywhere ? indicator : own, ...typed() };
    await save(({ limits }) => ({ limits: withLimit(withLimit(limits, limit.of), old?.of, limit) }));
    onclose();
    changed();
  }

  point(level);
  const top = h(
    "div.filters",
    choices("Side", SIDES, side, (choice) => ((side = choice), point(level))),
    everywhere,
  );
  const cancel = h("button", { type: "button", onclick: onclose }, "Cancel");
  const content = form([top, Object.values(fields), hint], "Save limits", submit, cancel);
  return { content, pick, lines: () => linesOf(typed()) };
}
