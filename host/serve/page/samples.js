// A value over a span of the scene's time. What the page did not see, it asks the service for.

import { pause } from "./api.js";

const TELL_EVERY_MS = 700;

export class Samples {
  #slots = new Map();
  #window = null;
  #filling = false;
  #read;
  #changed;

  /** `read(time, subject)` gives the value at an earlier time; `changed()` tells of new ones. */
  constructor(read, changed) {
    this.#read = read;
    this.#changed = changed;
  }

  clear() {
    this.#slots = new Map();
    this.#window = null;
  }

  /**
   * Keeps about `count` samples of `subject` over the `span` seconds up to `time`, when it had
   * `value`. None is asked for from before `earliest`.
   */
  follow({ subject, time, value, span, count, earliest }) {
    const step = span / count;
    if (this.#window?.step !== step || this.#window.subject !== subject) this.clear();
    const [first, last] = [Math.floor((time - span) / step), Math.floor(time / step)];
    this.#window = { subject, time, value, step, first, last, earliest };
    for (const slot of this.#slots.keys()) {
      if (slot < first - count || slot > last + count) this.#slots.delete(slot);
    }
    if (!this.#slots.has(last)) this.#slots.set(last, { time, value });
    this.#fill();
  }

  /** {time, value} by rising time, up to the one last followed. */
  list() {
    if (!this.#window) return [];
    const { time, value, first, last } = this.#window;
    const slots = Array.from({ length: last - first + 1 }, (_, i) => this.#slots.get(first + i));
    return [...slots.filter((sample) => sample?.time < time), { time, value }];
  }

  #missing() {
    if (!this.#window) return null;
    const { step, first, last, earliest } = this.#window;
    const start = Math.max(first, Math.ceil(earliest / step));
    // A rough picture comes first. Each pass goes forwards, as the server replays its store.
    for (const stride of [16, 4, 1]) {
      for (let slot = Math.ceil(start / stride) * stride; slot < last; slot += stride) {
        if (!this.#slots.has(slot)) return slot;
      }
    }
    return null;
  }

  async #fill() {
    if (this.#filling) return;
    this.#filling = true;
    for (let slot, told = performance.now(); (slot = this.#missing()) !== null;) {
      const [slots, time, start] = [this.#slots, slot * this.#window.step, performance.now()];
      // A time that the service cannot tell of stays a gap.
      const value = await this.#read(time, this.#window.subject).catch(() => undefined);
      slots.set(slot, { time, value });
      await pause(performance.now() - start);
      // Drawing costs more than reading.
      if (performance.now() - told < TELL_EVERY_MS && this.#missing() !== null) continue;
      told = performance.now();
      this.#changed();
    }
    this.#filling = false;
  }
}
