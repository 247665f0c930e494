// The scene in perspective, with z up. three.js draws its ellipsoids, if there is WebGL.

import { multiples, rounded, roundStep } from "./format.js";
import { trace } from "./overlay.js";
import { View } from "./view.js";

/** The distance of the camera, in heights of the picture. */
const DISTANCE = 1.8;
const MOST_STEMS = 300;

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export class SpaceView extends View {
  #turn = -0.5;
  #tilt = 0.6;
  /** The camera's directions to the right, up and back. */
  #axes;
  #ellipsoids = null;

  /** Calls `withoutWebGL` if the ellipsoids cannot be drawn. */
  constructor(figure, select, withoutWebGL) {
    super(figure, select);
    this.#aim();
    import("./ellipsoids.js").then(({ Ellipsoids }) => {
      this.#ellipsoids = new Ellipsoids(figure.querySelector(".solid"), () => this.redraw());
      this.redraw();
    }).catch(withoutWebGL);
  }

  #aim() {
    const [cos, sin] = [Math.cos(this.#turn), Math.sin(this.#turn)];
    const [level, rise] = [Math.cos(this.#tilt), Math.sin(this.#tilt)];
    this.#axes = [[cos, sin, 0], [-sin * rise, cos * rise, level], [
      sin * level,
      -cos * level,
      rise,
    ]];
  }

  project(point) {
    const { centre, scale } = this;
    const offset = [point[0] - centre[0], point[1] - centre[1], point[2] - centre[2]];
    const [right, up, back] = this.#axes;
    const depth = 1 - dot(offset, back) * scale / (DISTANCE * this.height);
    if (depth < 0.02) return null;
    return [
      this.width / 2 + dot(offset, right) * scale / depth,
      this.height / 2 - dot(offset, up) * scale / depth,
    ];
  }

  scaleFor(size) {
    const [across, up] = this.#axes.map((axis) => dot(axis.map(Math.abs), size));
    return Math.min(0.92 * this.width / across, 0.8 * this.height / up);
  }

  pan(dx, dy) {
    const [right, up] = this.#axes;
    this.centre = this.centre.map((value, i) => value + (dy * up[i] - dx * right[i]) / this.scale);
  }

  drag(dx, dy, sideways) {
    if (sideways) return this.pan(dx, dy);
    this.#turn -= dx / 150;
    this.#tilt = Math.min(Math.max(this.#tilt + dy / 150, 0), Math.PI / 2);
    this.#aim();
  }

  drawGround(context, picture) {
    this.#drawGrid(context);
    if (picture.things.length <= MOST_STEMS) this.#drawStems(context, picture.things);
    const { centre, scale, width, height } = this;
    this.#ellipsoids?.draw(picture, {
      centre,
      scale,
      width,
      height,
      axes: this.#axes,
      distance: DISTANCE,
    });
  }

  /** A disc of lines that fade towards its rim. */
  #drawGrid(context) {
    const step = roundStep(36 / this.scale);
    const reach = 0.7 * Math.max(this.width, this.height) / this.scale;
    const [xs, ys] = [0, 1].map((i) =>
      multiples(this.centre[i] - reach, this.centre[i] + reach, step)
    );
    const at = (x, y) => this.project([x, y, this.floor]);
    const [x, y] = [this.width / 2, this.height / 2];
    const fade = context.createRadialGradient(
      x,
      y,
      0,
      x,
      y,
      0.62 * Math.max(this.width, this.height),
    );
    fade.addColorStop(0.3, "#9fb0c728");
    fade.addColorStop(1, "#9fb0c700");
    context.strokeStyle = fade;
    context.beginPath();
    for (const x of xs) trace(context, ys.map((y) => at(x, y)));
    for (const y of ys) trace(context, xs.map((x) => at(x, y)));
    context.stroke();
    context.fillStyle = "#7686a0";
    context.fillText(`grid of ${rounded(step, step)} m`, 8, 18);
  }

  /** Lines down to the ground, which tell height from distance. */
  #drawStems(context, things) {
    context.globalAlpha = 0.3;
    for (const { point, colour } of things) {
      const foot = this.project([point[0], point[1], this.floor]);
      context.strokeStyle = colour;
      context.beginPath();
      trace(context, [this.project(point), foot]);
      if (foot) trace(context, [[foot[0] - 2, foot[1]], [foot[0] + 2, foot[1]]]);
      context.stroke();
    }
  }
}
