// Why a trained model gave a waveform its class.

import { h } from "../dom.js";
import { number, percent, words } from "../format.js";
import { meter } from "../parts/badges.js";
import { table } from "../parts/layout.js";
import { empty } from "../parts/states.js";
import { heatmap } from "./images.js";
import { figure, plot } from "./plot.js";

const LIKELIEST = 5;

function classes({ probabilities }) {
  const ranked = Object.entries(probabilities)
    .sort((a, b) => b[1] - a[1])
    .slice(0, LIKELIEST);
  return table(
    "Classes",
    {
      Class: ([name]) => words(name),
      "Probability|end": ([, share]) => h("span.measure", meter(share), h("b", percent(share))),
    },
    ranked,
  );
}

function weights(features) {
  const heaviest = Math.max(...features.map(({ weight }) => Math.abs(weight))) || 1;
  const columns = {
    Feature: ({ name }) => name,
    "Here|end": ({ value }) => number(value),
    "Median in training|end": ({ typical }) => number(typical),
    "Weight for the class (log-odds)|end": ({ weight }) =>
      h("span.measure", meter(Math.abs(weight) / heaviest), h("b", weight.toFixed(2))),
  };
  return table("The features that weigh most", columns, features);
}

function map({ title, x, y, values }) {
  // From zero, so that a layer that saw nothing is dark.
  const all = values.flat();
  const range = {
    zmin: all.reduce((a, b) => Math.min(a, b), 0),
    zmax: all.reduce((a, b) => Math.max(a, b)) || 1,
  };
  const element = plot("tall").show(`${title}: ${y.label} against ${x.label}`, () => ({
    traces: [
      heatmap(values, "Weight", {
        ...range,
        x: x.values,
        y: y.values,
        hovertemplate: "%{x}, %{y}: %{z}<extra></extra>",
      }),
    ],
    x: { title: x.label },
    y: { title: y.label, exponentformat: "none" },
  }));
  return figure(title, element);
}

export function explanation({ method, prediction, maps, features }) {
  if (prediction.class == null)
    return empty(`The model gives no answer for this waveform: ${prediction.out_of_range}`);
  return [
    h("p", `The ${method} model says `, h("b", words(prediction.class)), "."),
    classes(prediction),
    features.length > 0 && weights(features),
    maps.length > 0 && h("div.halves", maps.map(map)),
  ];
}
