// The scene from above. It needs no WebGL.

import { regionOf } from "./beliefs.js";
import { multiples, rounded, roundStep } from "./format.js";
import { trace } from "./overlay.js";
import { View } from "./view.js";

/** Smaller ellipses would hide behind their marks. */
const LEAST_PIXELS = 2;

export class PlanView extends View {
  project([x, y = 0]) {
    return [
      this.width / 2 + (x - this.centre[0]) * this.scale,
      this.height / 2 - (y - this.centre[1]) * this.scale,
    ];
  }

  scaleFor([x, y]) {
    return 0.86 * Math.min(this.width / x, this.height / y);
  }

  pan(dx, dy) {
    this.centre[0] -= dx / this.scale;
    this.centre[1] += dy / this.scale;
  }

  drag(dx, dy) {
    this.pan(dx, dy);
  }

  drawGround(context, picture) {
    this.#drawGrid(context);
    this.#drawEllipses(context, picture);
  }

  #drawGrid(context) {
    const far = Math.max(Math.abs(this.centre[0]), Math.abs(this.centre[1])) > 1e4;
    const step = roundStep((far ? 80 : 48) / this.scale);
    const lines = (axis, size) =>
      multiples(
        this.centre[axis] - size / 2 / this.scale,
        this.centre[axis] + size / 2 / this.scale,
        step,
      );
    context.strokeStyle = "#1b2431";
    context.fillStyle = "#7686a0";
    context.beginPath();
    const labels = [];
    for (const value of lines(0, this.width)) {
      const x = Math.round(this.project([value, 0])[0]) + 0.5;
      trace(context, [[x, 0], [x, this.height]]);
      labels.push([value, x + 3, this.height - 5]);
    }
    for (const value of lines(1, this.height)) {
      const y = Math.round(this.project([0, value])[1]) + 0.5;
      trace(context, [[0, y], [this.width, y]]);
      if (y < this.height - 16) labels.push([value, 4, y - 3]);
    }
    context.stroke();
    for (const [value, x, y] of labels) context.fillText(rounded(value, step), x, y);
  }

  #drawEllipses(context, { things, magnify }) {
    for (const { blobs, colour } of things) {
      for (const { weight, mean, covariance } of blobs) {
        const [xx, yx, yy] = regionOf(covariance, 2).map((value) => value * magnify * this.scale);
        const [x, y] = this.project(mean);
        const [across, up] = [xx, Math.hypot(yx, yy)];
        if (Math.max(across, up) < LEAST_PIXELS) continue;
        if (x + across < 0 || x - across > this.width || y + up < 0 || y - up > this.height) {
          continue;
        }
        context.beginPath();
        context.save();
        // A position of one coordinate has a length but no width.
        context.transform(Math.max(xx, 1), -yx, 0, Math.max(yy, 1), x, y);
        context.arc(0, 0, 1, 0, 2 * Math.PI);
        context.restore();
        context.fillStyle = context.strokeStyle = colour;
        // Wide beliefs are thin ones.
        const density = Math.min(1, 40 / Math.sqrt(across * up)) * weight;
        context.globalAlpha = 0.18 * density;
        context.fill();
        context.globalAlpha = 0.2 + 0.5 * density;
        context.stroke();
      }
    }
  }
}
