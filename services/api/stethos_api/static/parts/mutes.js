// Whatever keeps an alarm from being heard: what it is, how it ends, and a way to lift it.

import { path, send } from "../api.js";
import { h } from "../dom.js";
import { joined, moment, sentence, words } from "../format.js";
import { may } from "../session.js";
import { action } from "./forms.js";
import { table, twoLines } from "./layout.js";
import { assetLink } from "./tables.js";

const KINDS = {
  shelved: { name: "Shelved", lift: "Unshelve" },
  false_alarm: { name: "False alarm", lift: "Unmute" },
  out_of_service: { name: "Out of service", lift: "Return to service" },
  asset_out_of_service: { name: "Asset out of service", lift: "Return to service" },
};

export const muteEnd = ({ until, ends }) =>
  until ? `until ${moment(until)}, or sooner ${ends}` : `with no set end: it ends ${ends}`;

export const liftButton = ({ kind, lift }) =>
  action("button", KINDS[kind].lift, () => send("POST", lift.slice(1)));

export function muteTable(mutes, names) {
  const what = ({ alarm_id: id, fault, check, severity }) =>
    id
      ? twoLines(
          h("a.strong", { href: path`#/alarms/${id}` }, words(fault)),
          joined(words(severity), fault === "sensor_fault" && check && words(check)),
        )
      : "Every alarm";
  const columns = {
    "Muted|wide": what,
    Where: (mute) => twoLines(assetLink(mute.asset, names.get(mute.asset)), joined(mute.sensor, mute.channel)),
    Why: (mute) => KINDS[mute.kind].name,
    Until: ({ until, ends }) =>
      until ? twoLines(moment(until), `Or ${ends}`) : twoLines("No set end", sentence(`ends ${ends}`)),
    ...(may("operator") && { "Lift|tight": liftButton }),
  };
  return table("Mutes", columns, mutes);
}
