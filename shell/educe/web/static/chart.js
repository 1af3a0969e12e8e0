// Draws one panel of a plot as SVG, at the width that it has, so that its lettering stays legible.

import { fill, h, note, sentence, svg } from "./dom.js";
import { _, inPercent, number } from "./words.js";

const LETTER = 7; // pixels, about
const COLOURS = 6;
const LONGEST = 24; // letters in a row's name

function ticks([low, high], count, whole) {
  const rough = Math.max((high - low) / count, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  const values = Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_each, n) => (first + n) * step);
  return values.map((value) => [value, number(Number(value.toPrecision(12)))]);
}

const scale =
  ([low, high], from, to) =>
  (value) =>
    (from + ((value - low) / (high - low)) * (to - from)).toFixed(1);

function shape({ style, points }, look) {
  if (style === "dots" || points.length === 1)
    return svg(
      "g",
      { class: look },
      points.map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })),
    );
  return svg(style === "area" ? "polygon" : "polyline", { class: look, points: points.join(" ") });
}

/** Lines differ by colour, and past the first few by dashes too. Readings after the first series are rings. */
function looks(series) {
  let [lines, dots] = [0, 0];
  return series.map(({ style }) => {
    if (style === "line") return `line c${lines % COLOURS} d${Math.floor(lines++ / COLOURS) % 3}`;
    return style === "dots" && dots++ ? `hollow c${(dots + 1) % COLOURS}` : style;
  });
}

function drawing(panel, width) {
  const names = panel.rows?.map((name, n) => [n, name.length > LONGEST ? `${name.slice(0, LONGEST - 1)}…` : name]);
  const levels = names ?? ticks(panel.y, 4).map(([up, text]) => [up, panel.percent ? inPercent(Math.round(up * 100)) : text]);
  const left = Math.max(40, 14 + LETTER * Math.max(...levels.map(([, text]) => text.length)));
  const bottom = 10 + (names ? 22 * names.length : 130);
  const [x, y] = [scale(panel.x, left + 4, width - 16), scale(panel.y, bottom, 10)];
  const look = looks(panel.series);
  const placed = (each) => ({ ...each, points: each.points.map(([across, up]) => [x(across), y(up)]) });
  return svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${bottom + 40}`,
      role: "img",
      "aria-label": `${_("Chart of {title} by {axis}.", panel)} ${panel.description}`,
    },
    levels.map(([value, text]) => [
      svg("line", { class: "grid", x1: left, x2: width - 12, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 8, y: y(value), dy: 4, "text-anchor": "end" }, text),
    ]),
    (panel.ticks ?? ticks(panel.x, width / 70, panel.whole)).map(([value, text]) =>
      svg("text", { x: x(value), y: bottom + 18, "text-anchor": "middle" }, text),
    ),
    svg("text", { x: (left + width) / 2, y: bottom + 36, "text-anchor": "middle" }, panel.axis),
    panel.series.map((each, n) => shape(placed(each), look[n])),
  );
}

function legend(series) {
  const samples = {
    dots: [[12, 6]],
    area: [
      [0, 1],
      [24, 1],
      [24, 11],
      [0, 11],
    ],
  };
  const look = looks(series);
  const key = ({ style }, n) =>
    svg(
      "svg",
      { width: 24, height: 12, "aria-hidden": "true" },
      shape(
        {
          style,
          points: samples[style] ?? [
            [0, 6],
            [24, 6],
          ],
        },
        look[n],
      ),
    );
  return (
    series.length > 1 &&
    h(
      "ul",
      { class: "legend" },
      series.map((each, n) => h("li", {}, key(each, n), each.name)),
    )
  );
}

export function chart(panel) {
  const canvas = h("div", { class: "canvas" });
  let drawn = 0;
  function draw(width) {
    if (width > 0 && width !== drawn) fill(canvas, drawing(panel, (drawn = width)));
  }
  draw(600);
  new ResizeObserver(([entry]) => requestAnimationFrame(() => draw(Math.round(entry.contentRect.width)))).observe(
    canvas,
  );
  return h(
    "figure",
    {},
    h("figcaption", {}, h("strong", {}, sentence(`${panel.title} `)), note(panel.description)),
    canvas,
    legend(panel.series),
  );
}
