// Picks points from a long curve, whose x rises. The server has already put each line's top at its true place.

// Two for each pixel of a wide plot.
const MOST_POINTS = 3000;
// Before this place lie drift, and what is left of the mean.
const FIRST_LINE = 2;

function firstFrom(xs, x) {
  let [low, high] = [0, xs.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (xs[middle] < x) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The places to draw for a range: all of them, or else the lowest and the highest of each short stretch. */
export function drawnPlaces(xs, ys, [low, high]) {
  const [first, stop] = [Math.max(firstFrom(xs, low) - 1, 0), Math.min(firstFrom(xs, high) + 1, xs.length)];
  const width = Math.ceil((2 * (stop - first)) / MOST_POINTS);
  const places = new Set();
  for (let start = first; start < stop; start += width) {
    let [lowest, highest] = [start, start];
    for (let place = start; place < Math.min(start + width, stop); place++) {
      if (ys[place] < ys[lowest]) lowest = place;
      if (ys[place] > ys[highest]) highest = place;
    }
    places.add(Math.min(lowest, highest)).add(Math.max(lowest, highest));
  }
  return [...places];
}

/** The places of the tallest tops in a range, the tallest first. */
export function tallestPlaces(xs, ys, [low, high], most) {
  const tallest = [];
  for (let place = Math.max(firstFrom(xs, low), FIRST_LINE); xs[place] <= high; place++) {
    const isTop = ys[place] > (ys[place - 1] ?? Infinity) && ys[place] >= ys[place + 1];
    if (!isTop || (tallest.length === most && ys[place] <= ys[tallest.at(-1)])) continue;
    tallest.splice(0, most, ...[...tallest, place].sort((a, b) => ys[b] - ys[a]).slice(0, most));
  }
  return tallest;
}

/** The tallest top within reach of `x`, or else the next place. */
export function placeNear(xs, ys, x, reach) {
  return tallestPlaces(xs, ys, [x - reach, x + reach], 1)[0] ?? Math.min(firstFrom(xs, x), xs.length - 1);
}
