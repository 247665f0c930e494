// What the two views share: size, framing, picking and the order of drawing.

import { whole } from "./format.js";
import { onGestures } from "./gestures.js";
import { drawOverlay } from "./overlay.js";

const PICK_PIXELS = 12;

const extentOf = ({ low, high }) => Math.max(...high.map((value, i) => value - low[i]));

/**
 * A view looks at `centre` and shows `scale` pixels for each unit there. A subclass has
 * project(point), which gives pixels or null; drawGround(context, picture); scaleFor(size), which
 * fits a box; drag(dx, dy, sideways); and pan(dx, dy).
 */
export class View {
  centre = [0, 0, 0];
  scale = 100;
  width = 0;
  height = 0;
  /** The height of the ground. */
  floor = 0;
  #canvas;
  #title;
  #picture = null;
  #marks = [];
  #hovered = null;
  /** The box that is kept in sight, until the user takes over. */
  #framed = null;
  #steered = false;
  #due = false;

  constructor(figure, select) {
    this.#canvas = figure.querySelector(".flat");
    this.#title = figure.querySelector("figcaption").textContent;
    new ResizeObserver(() => this.redraw()).observe(figure);
    onGestures(this.#canvas, {
      drag: (dx, dy, sideways) => this.#steer(() => this.drag(dx, dy, sideways)),
      zoom: (factor, x, y) => this.#steer(() => this.#zoom(factor, x, y)),
      click: (x, y) => select(this.#pick(x, y)),
      hover: (x, y) => {
        const hovered = this.#pick(x, y);
        if (hovered !== this.#hovered) this.redraw();
        this.#hovered = hovered;
        this.#canvas.style.cursor = hovered === null ? "grab" : "pointer";
      },
    });
  }

  /** `picture` is {scene, things, bounds, places, trails, selected, magnify, relations, names}. */
  show(picture) {
    this.#picture = picture;
    this.#canvas.setAttribute(
      "aria-label",
      `${this.#title}: ${whole(picture.things.length)} shown`,
    );
    this.redraw();
  }

  fit() {
    [this.#steered, this.#framed] = [false, null];
    this.redraw();
  }

  /** Shows `size` units around `point`. */
  focus(point, size) {
    this.#steer(() => {
      this.centre = [...point];
      this.scale = this.scaleFor([size, size, size]);
    });
  }

  redraw() {
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => {
      this.#due = false;
      this.#draw();
    });
  }

  #steer(move) {
    this.#steered = true;
    move();
    this.redraw();
  }

  /** What is under the pointer stays there. */
  #zoom(factor, x, y) {
    const [dx, dy] = [x - this.width / 2, y - this.height / 2];
    this.pan(-dx, -dy);
    this.scale = Math.min(Math.max(this.scale * factor, 1e-8), 1e7);
    this.pan(dx, dy);
  }

  #pick(x, y) {
    let [nearest, least] = [null, PICK_PIXELS];
    for (const { thing, at } of this.#marks) {
      const distance = Math.hypot(at[0] - x, at[1] - y);
      if (distance < least) [nearest, least] = [thing.id, distance];
    }
    return nearest;
  }

  /** The frame grows with the scene but shrinks only late, so that the picture stands still. */
  #frame(bounds) {
    const old = this.#framed;
    const grown = old && {
      low: old.low.map((value, i) => Math.min(value, bounds.low[i])),
      high: old.high.map((value, i) => Math.max(value, bounds.high[i])),
    };
    const { low, high } = this.#framed = grown && extentOf(grown) < 2 * extentOf(bounds)
      ? grown
      : bounds;
    // Rooms stand on zero; a map's heights may be far from it.
    this.floor = low[2] > 0 && low[2] < extentOf(this.#framed) ? 0 : low[2];
    if (this.#steered) return;
    const bottom = [low[0], low[1], this.floor];
    this.centre = bottom.map((value, i) => (value + high[i]) / 2);
    this.scale = this.scaleFor(bottom.map((value, i) => high[i] - value));
  }

  #draw() {
    const canvas = this.#canvas;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    if (!this.#picture || this.width === 0 || this.height === 0) return;
    if (this.#picture.bounds) this.#frame(this.#picture.bounds);
    // This also clears it.
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "11px system-ui, sans-serif";
    this.#marks = this.#picture.things
      .map((thing) => ({ thing, at: this.project(thing.point) }))
      .filter(({ at }) =>
        at && at[0] >= 0 && at[0] <= this.width && at[1] >= 0 && at[1] <= this.height
      );
    this.drawGround(context, this.#picture);
    drawOverlay(context, this, { ...this.#picture, marks: this.#marks, hovered: this.#hovered });
  }
}
