// The situations that hold, and the latest events.

import { byId, dim, html, link, patch, text } from "./dom.js";
import { clock, duration, percent, whole } from "./format.js";

const MOST_SITUATIONS = 50;
export const MOST_EVENTS = 50;

const remark = (content) => html("li", {}, dim(content));

export function showSituations(scene) {
  const { situations, time } = scene;
  const line = ({ name, subject, participants, probability, since, next: [next] }) =>
    html(
      "li",
      {},
      text(name),
      [...new Set([subject, ...participants])].slice(0, 3).map((id) => link(id, scene.name(id))),
      next && text(`then ${next.name}`, "dim"),
      dim(`${percent(probability)} · ${duration(time - since)}`),
    );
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
    events.length === 0 && remark("None since this page was opened."),
  );
}
