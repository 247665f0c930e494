// One person's intentions over time, as stacked probabilities.

import { sharesOf } from "./beliefs.js";
import { intentionColour } from "./colours.js";
import { byId, dim, html, patch, svg, swatch, text } from "./dom.js";
import { clock, multiples, percent } from "./format.js";

/** Intentions that never reach this probability get no band. */
const LEAST_SHARE = 0.03;
const [LEFT, TOP, BOTTOM] = [34, 5, 16];

/** Splits the samples where the person had no intention. */
function runsOf(samples) {
  const runs = [[]];
  for (const { time, value } of samples) {
    if (value) runs.at(-1).push({ time, shares: new Map(sharesOf(value)), top: 0 });
    else runs.push([]);
  }
  return runs;
}

function plot(runs, labels, { end, span, width, height }) {
  const x = (time) => (LEFT + Math.max(0, 1 - (end - time) / span) * (width - LEFT)).toFixed(1);
  const y = (share) => (TOP + (1 - share) * (height - TOP - BOTTOM)).toFixed(1);
  const band = (run, label) => {
    const edge = () => run.map(({ time, top }) => `${x(time)},${y(top)}`);
    const below = edge().reverse();
    for (const sample of run) sample.top += sample.shares.get(label) ?? 0;
    const colour = intentionColour(label);
    return svg("polygon", {
      class: "band",
      color: colour,
      opacity: label === "unknown" ? 0.25 : 0.85,
      points: [...edge(), ...below].join(" "),
    }, svg("title", {}, label));
  };
  return svg(
    "svg",
    { width, height, role: "img", "aria-label": "Intentions over time" },
    [0, 0.5, 1].map((share) => [
      svg("line", { class: "axis", x1: LEFT, x2: width, y1: y(share), y2: y(share) }),
      svg("text", { x: LEFT - 4, y: y(share), dy: 3, "text-anchor": "end" }, percent(share)),
    ]),
    multiples(end - 0.95 * span, end - 0.08 * span, span / 3).filter((time) => time >= 0 || end < 0)
      .map((time) =>
        svg(
          "text",
          { x: x(time), y: height - 3, "text-anchor": "middle" },
          clock(time, { tenths: false }),
        )
      ),
    runs.filter((run) => run.length > 1).map((run) => labels.map((label) => band(run, label))),
  );
}

/** `samples` hold the person's intention over the last `span` seconds. */
export function showIntentions(person, samples, span) {
  const chart = byId("chart");
  patch(byId("intender"), person && `of ${person.name}`);
  if (!person) {
    return patch(
      chart,
      html(
        "p",
        { class: "note" },
        "Nobody in the scene has one. Recognising them takes the option --intentions, and a person.",
      ),
    );
  }
  const runs = runsOf(samples);
  const notable = runs.flat().flatMap(({ shares }) =>
    [...shares].filter(([, share]) => share >= LEAST_SHARE)
  );
  const labels = [...new Set(notable.map(([label]) => label))].sort();
  const now = runs.flat().at(-1)?.shares ?? new Map();
  const ranked = [...labels].sort((a, b) =>
    Math.round(20 * (now.get(b) ?? 0)) - Math.round(20 * (now.get(a) ?? 0))
  );
  const legend = html(
    "ul",
    { class: "lines" },
    ranked.map((label) =>
      html("li", {}, swatch(intentionColour(label)), text(label), dim(percent(now.get(label) ?? 0)))
    ),
  );
  if (!chart.querySelector(".plot")) {
    patch(chart, html("div", { class: "plot" }), html("ul", { class: "lines" }));
  }
  const { clientWidth: width, clientHeight: height } = chart.firstChild;
  patch(
    chart,
    html(
      "div",
      { class: "plot" },
      plot(runs, labels, { end: samples.at(-1).time, span, width, height }),
    ),
    legend,
  );
}
