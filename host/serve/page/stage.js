// The two views and their controls.

import { regionOf } from "./beliefs.js";
import { byId } from "./dom.js";
import { outlineOf } from "./places.js";
import { PlanView } from "./plan_view.js";
import { boundsOf } from "./scene.js";
import { SpaceView } from "./space_view.js";

/** Half the size of a thing's position belief, along its widest axis or so. */
const reachOf = ({ point, blobs }) =>
  Math.max(
    1e-3,
    ...blobs.map(({ mean, covariance }) =>
      Math.hypot(...mean.map((value, i) => value - point[i])) + Math.max(...regionOf(covariance, 3))
    ),
  );

/** The box around the things, with room for a typical belief, and the places of a like size. */
function frameOf(things, places) {
  const ends = ({ point, size }) =>
    size ? [-0.5, 0.5].map((side) => point.map((value, i) => value + side * size[i])) : [point];
  const bounds = boundsOf(things.flatMap(ends));
  if (!bounds) return null;
  const reaches = things.slice(0, 99).map(reachOf).sort((a, b) => a - b);
  const margin = reaches[reaches.length >> 1] * (things.length === 1 ? 4 : 1.5);
  const { low, high } = bounds;
  const corners = [[low[0] - margin, low[1] - margin, low[2]], [
    high[0] + margin,
    high[1] + margin,
    high[2],
  ]];
  const near = 2 * Math.max(high[0] - low[0], high[1] - low[1]);
  const isNear = (corner) =>
    corner.every((value, i) => value > low[i] - near && value < high[i] + near);
  const around = places.filter(({ outline }) => outline.every(isNear)).flatMap(({ outline }) =>
    outline
  );
  return boundsOf([...corners, ...around.map(([x, y]) => [x, y, low[2]])]);
}

export class Stage {
  #views;

  constructor(select) {
    this.#views = [
      new SpaceView(byId("space"), select, () => (byId("no-webgl").hidden = false)),
      new PlanView(byId("plan"), select),
    ];
    byId("fit").addEventListener("click", () => this.#views.forEach((view) => view.fit()));
  }

  focus(thing) {
    if (thing?.point) this.#views.forEach((view) => view.focus(thing.point, 12 * reachOf(thing)));
  }

  /** `listed` are those that pass the filter. `trails` has maps from id to point, oldest first. */
  show({ scene, listed, places, trails, selected }) {
    const things = listed.filter(({ point }) => point);
    const outlined = places.map(({ name, region }) => ({ name, outline: outlineOf(region) }));
    byId("space").hidden = byId("views").value === "plan";
    byId("plan").hidden = byId("views").value === "space";
    const picture = {
      scene,
      things,
      trails,
      selected,
      places: outlined,
      bounds: frameOf(scene.things.filter(({ point }) => point), outlined),
      magnify: Number(byId("magnify").value),
      relations: byId("show-relations").checked,
      names: byId("show-names").checked,
    };
    for (const view of this.#views) view.show(picture);
  }
}
