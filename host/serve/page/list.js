// The list of representatives. Only the rows in sight exist, so its length costs nothing.

import { byId, html, meter, patch, swatch, text } from "./dom.js";
import { percent } from "./format.js";

/** The height of .row in parts.css. */
const ROW = 42;
const SPARE_ROWS = 4;

function row(thing, index, count, selected) {
  const doubtful = thing.status !== "confirmed";
  const about = doubtful
    ? thing.status.replace("_", " ")
    : [thing.type ?? "unknown kind", thing.place].filter(Boolean).join(" · ");
  return html(
    "div",
    {
      class: "row",
      id: `row-${thing.id}`,
      role: "option",
      style: `top: ${index * ROW}px`,
      "aria-selected": selected,
      "aria-posinset": index + 1,
      "aria-setsize": count,
      "data-select": thing.id,
    },
    swatch(thing.colour),
    text(thing.name),
    meter(thing.bestimmtheit, "Bestimmtheit", thing.colour),
    html("small", { class: `text ${doubtful ? thing.status : "dim"}` }, about),
    html("small", { class: "dim", title: "Bestimmtheit" }, percent(thing.bestimmtheit)),
  );
}

export class List {
  #element = byId("list");
  #things = [];
  #selected = null;

  constructor(select) {
    this.#element.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.#element);
    this.#element.addEventListener("keydown", (event) => {
      const last = this.#things.length - 1;
      const index = this.#index();
      const next = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: last }[event.key];
      if (next === undefined || last < 0) return;
      event.preventDefault();
      select(this.#things[Math.min(Math.max(next, 0), last)].id);
    });
  }

  show(things, selected) {
    const moved = selected !== this.#selected;
    [this.#things, this.#selected] = [things, selected];
    const list = this.#element;
    list.firstElementChild.style.height = `${things.length * ROW}px`;
    list.setAttribute("aria-activedescendant", selected === null ? "" : `row-${selected}`);
    const top = moved ? this.#index() * ROW : -1;
    if (top >= 0) {
      list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW - list.clientHeight));
    }
    this.#draw();
  }

  #index() {
    return this.#things.findIndex(({ id }) => id === this.#selected);
  }

  #draw() {
    const { scrollTop, clientHeight, firstElementChild } = this.#element;
    const first = Math.max(0, Math.floor(scrollTop / ROW) - SPARE_ROWS);
    const shown = this.#things.slice(first, first + Math.ceil(clientHeight / ROW) + 2 * SPARE_ROWS);
    patch(
      firstElementChild,
      shown.map((thing, i) =>
        row(thing, first + i, this.#things.length, thing.id === this.#selected)
      ),
    );
  }
}
