// Pictures of a belief: bars for labels, a density for each coordinate, and the first two together.

import { componentsOf, kindOf, momentsOf, regionOf, sharesOf, sum } from "./beliefs.js";
import { NEUTRAL, nthColour } from "./colours.js";
import { dim, html, meter, svg, text } from "./dom.js";
import { percent, rounded } from "./format.js";

const MOST_BARS = 8;
const MOST_COORDINATES = 16;
const MOST_PARTICLES = 500;
/** Deviations that a plot shows to either side of a component. */
const REACH = 3.2;

/** `shares` are [label, probability]. What they leave goes under the name `rest`. */
export function bars(shares, rest, colourOf = () => "") {
  const shown = shares.filter(([, share], i) => i < 2 || (i < MOST_BARS && share >= 0.005)).map((
    [label, share],
    i,
  ) => [label, share, colourOf(label, i)]);
  const left = 1 - sum(shown, ([, share]) => share);
  if (left >= 0.005) shown.push([rest, left, NEUTRAL, "dim"]);
  return html(
    "div",
    { class: "shares" },
    shown.map(([label, share, colour, kind]) => [
      text(label, kind),
      meter(share, String(share), colour),
      html("span", {}, percent(share)),
    ]),
  );
}

/** One coordinate as 1-D Gaussians. Particles get kernels by Silverman's rule. */
function kernelsOf(components, axis) {
  const { weight, covariance } = momentsOf(components);
  const effective = weight ** 2 / sum(components, (part) => part.weight ** 2);
  const bandwidth = 1.06 * Math.sqrt(covariance[axis][axis]) * effective ** -0.2;
  return components.map(({ weight, mean, covariance }) => ({
    weight,
    mean: mean[axis],
    deviation: (covariance ? Math.sqrt(covariance[axis][axis]) : bandwidth) ||
      1e-6 * (Math.abs(mean[axis]) || 1),
  }));
}

/** [low, high] around all that have weight enough to be seen. */
function rangeOf(kernels) {
  const heaviest = kernels.reduce((most, { weight }) => Math.max(most, weight), 0);
  return kernels.filter(({ weight }) => weight >= heaviest / 1000).reduce(
    (
      [low, high],
      { mean, deviation },
    ) => [Math.min(low, mean - REACH * deviation), Math.max(high, mean + REACH * deviation)],
    [Infinity, -Infinity],
  );
}

function marginal(groups, axis, name, moments) {
  const [width, height, cells] = [170, 30, 120];
  const kernels = groups.map(({ components }) => kernelsOf(components, axis));
  const [low, high] = rangeOf(kernels.flat());
  const cell = (high - low) / cells;
  const curves = kernels.map((group) =>
    Array.from({ length: cells + 1 }, (_, i) =>
      sum(group, ({ weight, mean, deviation }) => {
        // A narrower peak could fall between the points.
        const spread = Math.max(deviation, cell / 2);
        return weight / spread * Math.exp(-0.5 * ((low + i * cell - mean) / spread) ** 2);
      }))
  );
  const peak = Math.max(...curves.flat());
  const outline = (curve) =>
    curve.map((y, i) =>
      `${(i * width / cells).toFixed(1)},${(height - y / peak * (height - 2)).toFixed(1)}`
    );
  const deviation = Math.sqrt(moments.covariance[axis][axis]);
  return html(
    "div",
    { class: "marginal" },
    html(
      "div",
      {},
      name && dim(`${name} `),
      rounded(moments.mean[axis], deviation / 10),
      " ",
      dim(`±\u00a0${rounded(deviation, deviation / 10)}`),
    ),
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height + 12}`, role: "img", "aria-label": `Density ${name}` },
      curves.map((curve, i) =>
        svg("polygon", {
          class: "area",
          color: groups[i].colour,
          points: `0,${height} ${outline(curve).join(" ")} ${width},${height}`,
        })
      ),
      svg("text", { y: height + 11 }, rounded(low, 12 * cell)),
      svg("text", { x: width, y: height + 11, "text-anchor": "end" }, rounded(high, 12 * cell)),
    ),
  );
}

/** The components' 95% ellipses, or the particles. With `isotropic`, both axes have one scale. */
function pair(groups, names, isotropic) {
  const size = [280, 96];
  const ranges = [0, 1].map((axis) =>
    rangeOf(groups.flatMap(({ components }) => kernelsOf(components, axis)))
  );
  const scales = ranges.map(([low, high], axis) => size[axis] / (high - low));
  const [across, up] = isotropic ? scales.map(() => Math.min(...scales)) : scales;
  const middle = ranges.map(([low, high]) => (low + high) / 2);
  const heaviest = momentsOf(groups.flatMap(({ components }) => components)).weight;
  const mark = ({ weight, mean, covariance }, count) => {
    const [x, y] = [
      size[0] / 2 + (mean[0] - middle[0]) * across,
      size[1] / 2 - (mean[1] - middle[1]) * up,
    ];
    if (!covariance) {
      return svg("circle", {
        class: "particle",
        cx: x,
        cy: y,
        r: Math.min(4, 0.5 + Math.sqrt(weight * count)),
        opacity: 0.7,
      });
    }
    const [xx, yx, yy] = regionOf(covariance, 2);
    return svg("circle", {
      class: "area",
      r: 1,
      transform: `matrix(${[xx * across, -yx * up, 0, yy * up, x, y]})`,
      opacity: 0.3 + 0.7 * weight / heaviest,
      "vector-effect": "non-scaling-stroke",
    });
  };
  return svg(
    "svg",
    {
      viewBox: `0 0 ${size.join(" ")}`,
      role: "img",
      "aria-label": `${names[0]} and ${names[1]} together`,
    },
    svg("rect", { class: "axis", width: size[0], height: size[1], rx: 4 }),
    groups.map(({ components, colour }) => {
      const stride = Math.ceil(components.length / MOST_PARTICLES);
      return svg(
        "g",
        { color: colour },
        components.filter((_, i) => i % stride === 0).map((part) => mark(part, components.length)),
      );
    }),
    svg("text", { x: size[0] - 5, y: size[1] - 5, "text-anchor": "end" }, names[0]),
    svg("text", { x: 5, y: 12 }, names[1]),
  );
}

/** Each of `groups` is {components, colour}. */
function densities(groups, spatial) {
  const moments = momentsOf(groups.flatMap(({ components }) => components));
  const { length } = moments.mean;
  const names = moments.mean.map((_, i) =>
    spatial && length <= 3 ? "xyz"[i] : length > 1 ? `[${i + 1}]` : ""
  );
  return [
    length > 1 && pair(groups, names, spatial),
    names.slice(0, MOST_COORDINATES).map((name, axis) => marginal(groups, axis, name, moments)),
    length > MOST_COORDINATES && dim(`and ${length - MOST_COORDINATES} more coordinates`),
  ];
}

/** With `spatial`, the coordinates are x, y and z. */
export function distribution(belief, spatial, colourOf) {
  const shares = sharesOf(belief);
  switch (kindOf(belief)) {
    case "blank":
      return dim("Nothing is known.");
    case "categorical":
      return bars(shares, "other", colourOf);
    case "joint": {
      const groups = shares.filter(([, share]) => share > 0).map(([label], i) => ({
        components: componentsOf({ joint: { only: belief.joint[label] } }),
        colour: i < MOST_BARS ? nthColour(i) : NEUTRAL,
      }));
      return [
        bars(shares, "other", (_, i) => nthColour(i)),
        groups.length > 0 && densities(groups, spatial),
      ];
    }
    default:
      return densities([{ components: componentsOf(belief), colour: nthColour(0) }], spatial);
  }
}
