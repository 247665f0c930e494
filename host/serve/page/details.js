// Everything that is believed of the selected representative.

import { kindOf, sharesOf } from "./beliefs.js";
import { intentionColour, typeColour } from "./colours.js";
import { bars, distribution } from "./distributions.js";
import { byId, dim, html, link, meter, patch, swatch, text } from "./dom.js";
import { duration, percent, whole } from "./format.js";
import { nameOf } from "./scene.js";

const MOST_RELATIONS = 30;
const SPATIAL = ["position", "size", "velocity"];

const heading = (title) => html("h2", {}, title);
const gauge = (share, title) => [meter(share, title), html("span", { title }, percent(share))];

function facts(one, { next: [next] }, time) {
  const rows = [
    ["Status", text(one.status.replace("_", " "), one.status)],
    ["Existence", percent(one.existence)],
    ["Bestimmtheit", percent(one.bestimmtheit)],
    ["Observe next", next && text(next.attribute)],
    ["Entity", one.label && one.entity && text(one.entity)],
    ["Place", one.place && text(one.place)],
    [
      "Seen",
      `${whole(one.observations)}×, last ${duration(Math.max(0, time - one.last_seen))} ago`,
    ],
  ];
  return html(
    "section",
    { id: "facts" },
    html(
      "div",
      { class: "title" },
      swatch(typeColour(one.type)),
      html("h3", { class: "text", title: nameOf(one) }, nameOf(one)),
      (one.label ?? one.entity) && dim(`#${one.id}`),
      html(
        "button",
        { type: "button", "data-focus": one.id, title: "Zoom the views in on it" },
        "Zoom",
      ),
    ),
    html(
      "dl",
      {},
      rows.filter(([, value]) => value).map((
        [name, value],
      ) => [html("dt", {}, name), html("dd", { class: "text" }, value)]),
    ),
  );
}

function relations(id, scene) {
  const own = scene.relations.filter(({ subject, object }) => subject === id || object === id);
  const end = (other) => (other === id ? dim("this") : link(other, scene.name(other)));
  return own.length > 0 &&
    html(
      "section",
      { id: "relations" },
      heading("Relations"),
      html(
        "ul",
        { class: "lines" },
        own.slice(0, MOST_RELATIONS).map(({ subject, type, object, probability }) =>
          html("li", {}, end(subject), text(type), end(object), dim(percent(probability)))
        ),
        own.length > MOST_RELATIONS &&
          html("li", {}, dim(`and ${whole(own.length - MOST_RELATIONS)} more`)),
      ),
    );
}

function attributes(one, assessment, intention) {
  const assessed = new Map(Object.entries(assessment.representatives[0]?.attributes ?? {}));
  const section = ([name, belief], note) =>
    html(
      "section",
      { "data-attribute": name },
      html(
        "div",
        { class: "title" },
        text(name),
        dim(note ?? kindOf(belief)),
        assessed.has(name) && gauge(assessed.get(name).bestimmtheit, "Bestimmtheit"),
      ),
      distribution(
        belief,
        SPATIAL.includes(name),
        name === intention ? intentionColour : undefined,
      ),
    );
  // Velocity comes and goes, and would move what follows it.
  const rank = ([name]) => (name === "position" ? 0 : name === "velocity" ? 2 : 1);
  return [
    Object.entries(one.attributes).sort((a, b) => rank(a) - rank(b)).map((entry) => section(entry)),
    Object.entries(one.inferred).map((entry) => section(entry, "inferred")),
  ];
}

/** `details` is null without a selection. */
export function showDetails(details, scene, intention) {
  const note = (content) => patch(byId("details"), html("p", { class: "note" }, content));
  if (!details) {
    return note(
      "Select a representative, in the list or in a view, to see what is believed of it.",
    );
  }
  const { id, representative, assessment } = details;
  if (!representative) return note(`#${id} is not in the scene at this time.`);
  const types = Object.entries(representative.types).length > 0 && sharesOf(representative.types);
  patch(
    byId("details"),
    facts(representative, assessment, scene.time),
    html(
      "section",
      { id: "types" },
      heading("Type"),
      types ? bars(types, "unknown kind", typeColour) : dim("No concept matches."),
    ),
    attributes(representative, assessment, intention),
    relations(id, scene),
  );
}
