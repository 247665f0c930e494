// The situations that hold, and the latest events.

import { byId, dim, html, link, patch, text } from "./dom.js";
import { clock, duration, percent, whole } from "./format.js";

const MOST_SITUATIONS = 50;
const MOST_PARTICIPANTS = 6;
export const MOST_EVENTS = 50;

const remark = (content) => html("li", {}, dim(content));

export function showSituations(scene) {
  const { situations, time } = scene;
  const named = (id) => link(id, scene.name(id));
  const line = ({ name, subject, participants, probability, since, next: [next] }) => [
    html(
      "li",
      {},
      text(name),
      named(subject),
      dim(`${probability < 0.5 ? "lingers" : percent(probability)} · ${duration(time - since)}`),
    ),
    html(
      "li",
      { class: "more" },
      participants.filter((id) => id !== subject).slice(0, MOST_PARTICIPANTS).map(named),
      next && text(`next: ${next.name}`, "dim"),
    ),
  ];
  patch(
    byId("situations"),
    situations.slice(0, MOST_SITUATIONS).map(line),
    situations.length === 0 && remark("None holds."),
    situations.length > MOST_SITUATIONS &&
      remark(`and ${whole(situations.length - MOST_SITUATIONS)} more`),
  );
}

function describe({ event, type, situation, cause, into }) {
  if (situation) return `${event === "situation_begun" ? "began" : "ended"} ${situation}`;
  if (event === "classified") return `is ${type ?? "of an unknown kind"}`;
  if (into) return `merged into #${into}`;
  return event.replace("_", " ") + (cause ? ` (${cause})` : "");
}

/** `events` come newest first. */
export function showEvents(events, scene) {
  const line = (event) =>
    html(
      "li",
      {},
      link(event.representative, scene.name(event.representative)),
      text(describe(event)),
      dim(clock(event.time)),
    );
  patch(
    byId("events"),
    events.map(line),
    events.length === 0 && remark("None lately."),
  );
}
