// The monitor page: holds its state, and joins the service to the panels.

import { MOST_EVENTS, showEvents, showSituations } from "./activity.js";
import { get, getRepresentative, takeTokenFromAddress } from "./api.js";
import { sharesOf } from "./beliefs.js";
import { showDetails } from "./details.js";
import { byId, patch } from "./dom.js";
import { followEvents } from "./event_stream.js";
import { Feed, intentionName } from "./feed.js";
import { whole } from "./format.js";
import { showIntentions } from "./intentions.js";
import { List } from "./list.js";
import { Samples } from "./samples.js";
import { matching, pointsOf, prepareScene } from "./scene.js";
import { Stage } from "./stage.js";
import { offerSignIn, showConnection, showCounts, showHowToPost } from "./status.js";
import { Timeline } from "./timeline.js";

/** Each sample of the trails is a whole scene, so larger scenes get fewer. */
const trailSamples = (things) => (things <= 200 ? 40 : things <= 2000 ? 8 : 2);
const INTENTION_SAMPLES = 100;

const state = {
  connection: "connecting",
  problem: "",
  status: null,
  places: [],
  scene: null,
  details: null,
  events: [],
  /** The earliest time that the service is known to tell of. */
  earliest: Infinity,
  /** Null for the present. */
  time: null,
  selected: null,
  /** Whose intentions are charted. */
  person: null,
};

const feed = new Feed(() => ({ ...state, tentative: byId("tentative").checked }), receive);
const list = new List(select);
const stage = new Stage(select);
const timeline = new Timeline((time) => want({ time }));
const trails = new Samples(
  async (time) =>
    pointsOf(
      await get("representatives", {
        time,
        attributes: "position",
        limit: state.scene.things.length + 1000,
      }),
    ),
  () => redraw(drawStage),
);
const intentions = new Samples(async (time, id) => {
  const name = intentionName(state.status);
  return (await getRepresentative(id, time, name))?.attributes[name];
}, () => redraw(drawIntentions));

function want(choices) {
  Object.assign(state, choices);
  feed.wake();
  redraw(drawAll);
}

function select(selected) {
  want({ selected });
}

function forgetSamples() {
  trails.clear();
  intentions.clear();
}

function receive({ answer, ...news }) {
  // The server that comes back may have another store.
  if (state.connection !== "connected") {
    forgetSamples();
    state.earliest = Infinity;
  }
  // Predictions must not pass for the past once their time has come.
  if (answer && state.scene?.time > state.status?.time) forgetSamples();
  Object.assign(state, news);
  if (answer) state.scene = prepareScene(answer);
  showConnection(state.connection, state.problem);
  if (!state.scene || !news.status) return;
  const { stored_from, history_from, time } = state.status;
  const known = Math.min(state.earliest, history_from ?? time ?? Infinity);
  state.earliest = stored_from ??
    state.scene.things.reduce((least, thing) => Math.min(least, thing.first_seen), known);
  redraw(answer || news.details ? drawAll : drawStatus);
}

const due = new Set();

/** Runs `draw` once before the next frame. */
function redraw(draw) {
  if (due.size === 0) {
    requestAnimationFrame(() => {
      const draws = due.has(drawAll) ? [drawAll] : [...due];
      due.clear();
      if (state.scene) draws.forEach((draw) => draw());
    });
  }
  due.add(draw);
}

/** While live, only what the server has in memory is asked for. */
function sampled(samples, options) {
  const { scene: { time }, status, connection } = state;
  const earliest = connection !== "connected"
    ? Infinity
    : state.time === null
    ? status.history_from
    : state.earliest;
  samples.follow({ time, earliest, ...options });
  return samples.list();
}

const listed = () => matching(state.scene.things, byId("filter").value, byId("order").value);

function drawStage() {
  const { things } = state.scene;
  const span = things.length > 0 ? Number(byId("trails").value) : 0;
  if (span === 0) trails.clear();
  const value = new Map(things.map(({ id, point }) => [id, point]));
  const samples = span === 0
    ? []
    : sampled(trails, { value, span, count: trailSamples(things.length) });
  stage.show({ ...state, listed: listed(), trails: samples.map(({ value }) => value) });
}

function drawIntentions() {
  const name = intentionName(state.status);
  const people = state.scene.things.filter(({ attributes }) =>
    sharesOf(attributes[name]).length > 0
  );
  const among = (wanted) => people.find(({ id }) => id === wanted);
  const person = among(state.selected) ?? among(state.person) ?? people[0];
  const span = Number(byId("period").value);
  state.person = person?.id ?? state.person;
  const samples = person &&
    sampled(intentions, {
      subject: person.id,
      value: person.attributes[name],
      span,
      count: INTENTION_SAMPLES,
    });
  showIntentions(person, samples, span);
}

function drawStatus() {
  const { status, scene, earliest, time } = state;
  showCounts(status, scene);
  showHowToPost(status, time === null && scene.count === 0);
  showEvents(state.events, scene);
  timeline.show({ earliest, now: status.time, chosen: time, shown: scene.time });
}

function drawAll() {
  const { scene, selected, details, status } = state;
  const things = listed();
  list.show(things, selected);
  patch(
    byId("matches"),
    things.length < scene.count && `${whole(things.length)} of `,
    whole(scene.count),
  );
  // The last one's details stay until the next one's arrive, so that the panel does not flicker.
  showDetails(selected === null ? null : details, scene, intentionName(status));
  showSituations(scene);
  drawStatus();
  drawStage();
  drawIntentions();
}

addEventListener("click", ({ target }) => {
  const { select: id, focus } = target.closest("[data-select], [data-focus]")?.dataset ?? {};
  if (id) select(Number(id));
  if (focus) stage.focus(state.scene.byId.get(Number(focus)));
});
addEventListener("input", () => want({}));
addEventListener("resize", () => redraw(drawIntentions));
addEventListener("hashchange", () => {
  takeTokenFromAddress();
  feed.wake();
});
takeTokenFromAddress();
offerSignIn(() => feed.wake());
feed.run();
// A browser allows six connections to a server, so a hidden tab gives up its stream.
followEvents(() => state.connection === "connected" && !document.hidden, (events, anew) => {
  state.events = [...events.reverse(), ...(anew ? [] : state.events)].slice(0, MOST_EVENTS);
  redraw(drawStatus);
});
