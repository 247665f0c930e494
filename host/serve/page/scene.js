// Turns the service's scene into what the list and the views show.

import { componentsOf, momentsOf } from "./beliefs.js";
import { typeColour } from "./colours.js";

export const inSpace = ([x = 0, y = 0, z = 0]) => [x, y, z];

export const nameOf = ({ id, label, entity, type }) =>
  label ?? entity ?? (type ? `${type} #${id}` : `#${id}`);

/** `point` is the mean position, or null; `blobs` are the Gaussians that stand for the belief. */
function locate(representative) {
  const components = componentsOf(representative.attributes.position);
  if (components.length === 0) return { point: null, blobs: [] };
  const moments = momentsOf(components);
  const blobs = components.every((part) => part.covariance) ? components : [moments];
  return { point: inSpace(moments.mean), blobs };
}

/** The sides of its box, which has the position at its centre; null unless known. */
function sizeOf({ attributes: { size } }) {
  const components = componentsOf(size);
  return components[0]?.mean.length > 1 ? inSpace(momentsOf(components).mean) : null;
}

/** Each id's mean position. */
export const pointsOf = (answer) =>
  new Map(answer.representatives.map((one) => [one.id, locate(one).point]));

export function prepareScene(answer) {
  const things = answer.representatives.map((one) =>
    Object.assign(one, locate(one), {
      name: nameOf(one),
      size: sizeOf(one),
      colour: typeColour(one.type),
    })
  );
  const byId = new Map(things.map((thing) => [thing.id, thing]));
  return { ...answer, things, byId, name: (id) => byId.get(id)?.name ?? `#${id}` };
}

/** The box {low, high} around the points, or null without any. */
export function boundsOf(points) {
  if (points.length === 0) return null;
  const corner = (pick) =>
    [0, 1, 2].map((i) => points.reduce((most, point) => pick(most, point[i]), points[0][i]));
  return { low: corner(Math.min), high: corner(Math.max) };
}

const ORDERS = {
  id: () => 0,
  name: ((collator) => (a, b) => collator.compare(a.name, b.name))(
    new Intl.Collator("en", { numeric: true }),
  ),
  bestimmtheit: (a, b) => a.bestimmtheit - b.bestimmtheit,
  unseen: (a, b) => a.last_seen - b.last_seen,
};

/** Those that have every word of `filter`, in one of the ORDERS. */
export function matching(things, filter, order) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ id, label, entity, type, place, status }) => {
    const all = [label, entity, type ?? "unknown", place, status].join(" ").toLowerCase();
    return words.every((word) => word === `#${id}` || word === `${id}` || all.includes(word));
  };
  return (words.length > 0 ? things.filter(matches) : [...things]).sort(ORDERS[order]);
}
