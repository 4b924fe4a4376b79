// Draws with Plotly, which is large and so is loaded only once the page is already usable.

import { fill, h } from "../dom.js";
import { loading, problem } from "../parts/states.js";
import { SEVERITIES } from "../vocabulary.js";

const COLOURS = ["ink", "muted", "line", "surface", "accent", "reference", "cursor", ...SEVERITIES];
const SCRIPT = "static/plotly.min.js";
const PRELOAD_AFTER_MS = 1500;
const CONFIG = { displayModeBar: false, showTips: false };

let library = null;
const drawn = new Map();
const resizing = new ResizeObserver((entries) =>
  entries.forEach(({ target }) => target.isConnected && drawn.get(target)?.()),
);

function plotly() {
  library ??= new Promise((resolve, reject) => {
    function onerror() {
      library = null;
      reject(Object.assign(new Error("The plotting library could not be loaded."), { isOutage: true }));
    }
    document.head.append(h("script", { src: SCRIPT, onload: () => resolve(window.Plotly), onerror }));
  });
  return library;
}

export function preloadPlotly(afterMs = PRELOAD_AFTER_MS) {
  // The first plot that needs it tries again, and says what went wrong.
  if (!library) setTimeout(() => plotly().catch(() => {}), afterMs);
}

/** Plotly reads tags and entities in its labels, so every name goes through this. */
export const literal = (text) => String(text).replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** Plotly's dates have no time zone. */
export function localTime(time) {
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

function palette() {
  const probe = document.body.appendChild(h("i"));
  const resolve = (name) => ((probe.style.color = `var(--${name})`), getComputedStyle(probe).color);
  const colours = Object.fromEntries(COLOURS.map((name) => [name, resolve(name)]));
  probe.remove();
  return colours;
}

function themed({ x, y, ...layout }, colours, element) {
  const axis = ({ title, ...options }) => ({
    title: { text: literal(title ?? ""), standoff: 8 },
    gridcolor: colours.line,
    linecolor: colours.line,
    zeroline: false,
    exponentformat: "power",
    ...options,
  });
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    margin: { l: 66, r: 16, t: 12, b: 44 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colours.muted },
    hoverlabel: { bgcolor: colours.surface, bordercolor: colours.line, font: { color: colours.ink } },
    hovermode: "closest",
    showlegend: false,
    uirevision: "kept",
    xaxis: axis(x),
    yaxis: axis(y),
    ...layout,
  };
}

/**
 * An element that plots. `element.show(description, figure)` draws or redraws it, where `figure(colours, width)`
 * gives Plotly's `traces` and layout, with the axes as `x` and `y`. The description is for screen readers.
 * `onpick` gets the place of a click. With `onsweep`, a drag does not zoom by itself: that function gets the
 * range of x, or null for a double click, and must draw the plot again.
 */
export function plot(size = "", { onpick, onsweep } = {}) {
  const canvas = h("div.canvas", { role: "img" });
  if (onpick) canvas.addEventListener("click", (event) => pick(canvas, event, onpick));
  const status = h("div.region", loading("Drawing…"));
  const element = h("div.plot", { class: size }, canvas, status);
  element.show = (description, figure) => {
    async function draw() {
      try {
        const Plotly = await plotly();
        if (!canvas.clientWidth) return;
        forgetRemoved(Plotly);
        const colours = palette();
        const { traces, ...layout } = figure(colours, canvas.clientWidth);
        const [isNew, config] = [!canvas.data, { ...CONFIG, doubleClick: !onsweep && "reset" }];
        const drawing = Plotly.react(canvas, traces, themed(layout, colours, canvas), config);
        if (isNew && onsweep) hearSweeps(canvas, onsweep);
        await drawing;
        fill(status);
      } catch (error) {
        fill(status, problem(error, draw));
      }
    }
    canvas.ariaLabel = description;
    // A new observation reports the size at once, which makes the first drawing.
    if (drawn.has(canvas)) draw();
    else resizing.observe(canvas);
    drawn.set(canvas, draw);
    return element;
  };
  return element;
}

export function figure(title, element, controls, ...below) {
  return h("figure", h("figcaption", h("h3", title), h("div.actions", controls)), element, below);
}

function pick(canvas, { clientX, clientY }, onpick) {
  const area = canvas.querySelector(".nsewdrag")?.getBoundingClientRect();
  if (!area) return;
  const [across, up] = [(clientX - area.left) / area.width, (area.bottom - clientY) / area.height];
  if ([across, up].some((share) => share < 0 || share > 1)) return;
  const [[left, right], [bottom, top]] = [canvas.layout.xaxis.range, canvas.layout.yaxis.range];
  const xPerPixel = (right - left) / area.width;
  onpick({ x: left + across * (right - left), y: bottom + up * (top - bottom), xPerPixel });
}

function hearSweeps(canvas, onsweep) {
  canvas.on("plotly_doubleclick", () => onsweep(null));
  canvas.on("plotly_relayout", (change) => {
    if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) onsweep([...canvas.layout.xaxis.range]);
  });
}

function forgetRemoved(Plotly) {
  for (const canvas of drawn.keys()) {
    if (canvas.isConnected || !canvas.data) continue;
    drawn.delete(canvas);
    resizing.unobserve(canvas);
    Plotly.purge(canvas);
  }
}

addEventListener("themechange", () => drawn.forEach((draw) => draw()));
