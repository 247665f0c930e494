// The time slider.

import { byId, patch } from "./dom.js";
import { clock, duration } from "./format.js";

export class Timeline {
  #slider = byId("slider");
  #range = null;
  #held = false;

  /** `choose` gets a time, or null for the present. */
  constructor(choose) {
    const slider = this.#slider;
    // The range stands still under the pointer, although the scene goes on.
    slider.addEventListener("pointerdown", () => (this.#held = true));
    for (const kind of ["pointerup", "pointercancel"]) {
      addEventListener(kind, () => (this.#held = false));
    }
    slider.addEventListener("input", () => {
      const [first, last] = this.#range;
      const share = slider.valueAsNumber / Number(slider.max);
      choose(share < 1 ? first + share * (last - first) : null);
    });
    byId("live").addEventListener("click", () => choose(null));
    byId("go-to").addEventListener("change", ({ target }) => {
      if (Number.isFinite(target.valueAsNumber)) choose(target.valueAsNumber);
      target.value = "";
    });
  }

  /** `chosen` is null for the present; `shown` is the time of the scene that has arrived. */
  show({ earliest, now, chosen, shown }) {
    const slider = this.#slider;
    slider.disabled = !(earliest < now);
    if (!this.#held) {
      this.#range = [earliest, now];
      slider.value = chosen === null || slider.disabled
        ? slider.max
        : slider.max * (chosen - earliest) / (now - earliest);
    }
    const offset = chosen === null
      ? ""
      : shown > now
      ? ` (predicted ${duration(shown - now)} ahead)`
      : "";
    const time = shown === null ? "" : clock(shown, { date: true }) + offset;
    slider.setAttribute("aria-valuetext", time);
    patch(byId("clock"), time);
    patch(
      byId("earliest"),
      now !== null && clock(this.#range[0], { date: now - earliest > 43_200, tenths: false }),
    );
    byId("live").setAttribute("aria-pressed", chosen === null);
  }
}
