// What both views draw alike, once it is projected: places, boxes, trails, relations, marks and names.

import { NEUTRAL } from "./colours.js";

/** With more marks in sight than this, only the selected one has its name and relations drawn. */
const CROWD = 150;
const MOST_LETTERS = 28;
const [GROUND, TEXT, WARNING] = ["#0b0f15", "#e2e8f0", "#ffc255"];

/** Adds lines through points in pixels, with gaps at those that are null. */
export function trace(context, points) {
  points.forEach((at, i) => at && context[points[i - 1] ? "lineTo" : "moveTo"](at[0], at[1]));
}

function drawPlaces(context, view, places, captions) {
  context.strokeStyle = context.fillStyle = NEUTRAL;
  for (const { name, outline } of places) {
    const corners = [...outline, outline[0]].map(([x, y]) => view.project([x, y, view.floor]));
    context.beginPath();
    trace(context, corners);
    context.globalAlpha = 0.4;
    context.stroke();
    context.globalAlpha = 0.04;
    if (corners.every(Boolean)) context.fill();
    if (corners[0]) {
      captions.push({
        text: name,
        at: [corners[0][0] - 3, corners[0][1] + 10],
        colour: NEUTRAL,
        rank: 4,
      });
    }
  }
}

function drawBoxes(context, view, marks) {
  context.globalAlpha = 0.35;
  for (const { thing: { point, size, colour } } of marks) {
    if (!size || Math.max(...size) * view.scale < 10) continue;
    const [bottom, top] = [-1, 1].map((z) =>
      [[-1, -1, z], [1, -1, z], [1, 1, z], [-1, 1, z], [-1, -1, z]].map((corner) =>
        view.project(point.map((value, i) => value + corner[i] * size[i] / 2))
      )
    );
    context.strokeStyle = colour;
    context.beginPath();
    for (const line of [bottom, top, ...bottom.map((corner, i) => [corner, top[i]])]) {
      trace(context, line);
    }
    context.stroke();
  }
}

/** `trails` has each id's points at rising times; older lines are fainter. */
function drawTrails(context, view, { marks, trails }) {
  context.lineWidth = marks.length > CROWD ? 1 : 2;
  for (const { thing, at } of marks) {
    context.strokeStyle = thing.colour;
    let later = at;
    for (let i = trails.length - 1; i >= 0; --i) {
      const point = trails[i]?.get(thing.id);
      const earlier = point && view.project(point);
      if (!earlier || Math.hypot(earlier[0] - later[0], earlier[1] - later[1]) < 2) continue;
      context.globalAlpha = 0.1 + 0.7 * (i + 1) / trails.length;
      context.beginPath();
      trace(context, [later, earlier]);
      context.stroke();
      later = earlier;
    }
  }
  context.lineWidth = 1;
}

function drawRelations(context, view, { scene, marks, selected, hovered }, captions) {
  const shown = new Set(marks.map(({ thing }) => thing.id));
  context.strokeStyle = TEXT;
  for (const { subject, object, type } of scene.relations) {
    const chosen = [selected, hovered].some((id) => id === subject || id === object);
    if (!chosen && (marks.length > 10 * CROWD || !shown.has(subject))) continue;
    const [from, to] = [subject, object].map((id) => scene.byId.get(id)?.point).map((point) =>
      point && view.project(point)
    );
    if (!from || !to) continue;
    const turn = Math.atan2(from[1] - to[1], from[0] - to[0]);
    const back = (
      length,
      by,
    ) => [to[0] + length * Math.cos(turn + by), to[1] + length * Math.sin(turn + by)];
    const length = Math.hypot(from[0] - to[0], from[1] - to[1]);
    context.globalAlpha = chosen ? 0.85 : 0.22;
    context.beginPath();
    trace(
      context,
      length > 20
        ? [from, back(6, 0), null, back(12, 0.25), back(6, 0), back(12, -0.25)]
        : [from, to],
    );
    context.stroke();
    const at = [(from[0] + to[0]) / 2 - 6, (from[1] + to[1]) / 2];
    if (chosen && length > 40) captions.push({ text: type, at, colour: NEUTRAL, rank: 2 });
  }
}

function drawMarks(context, { marks, selected, hovered, names }, captions) {
  const radius = marks.length > 10 * CROWD ? 0.9 : marks.length > CROWD ? 2 : 3;
  // A crowd steps back behind the selection.
  const strength = selected !== null && marks.length > CROWD ? 0.6 : 1;
  const ring = (at, size, colour) => {
    context.strokeStyle = colour;
    context.beginPath();
    context.arc(at[0], at[1], size, 0, 2 * Math.PI);
    context.stroke();
  };
  for (const { thing, at } of marks) {
    const chosen = thing.id === selected || thing.id === hovered;
    context.globalAlpha = strength *
      (thing.status === "tentative" ? 0.35 : 0.4 + 0.6 * thing.existence);
    context.fillStyle = thing.colour;
    context.beginPath();
    // Thousands of squares are drawn much faster than circles, and look the same when so small.
    if (radius < 2) context.fillRect(at[0] - radius, at[1] - radius, 2 * radius, 2 * radius);
    else context.arc(at[0], at[1], radius, 0, 2 * Math.PI);
    context.fill();
    if (thing.status === "needs_reconfirmation" && radius >= 2) ring(at, radius + 2, WARNING);
    if (chosen || (names && marks.length <= CROWD)) {
      captions.push({
        text: thing.name,
        at,
        colour: chosen ? "#fff" : thing.colour,
        rank: chosen ? 1 : 3,
      });
    }
  }
  context.globalAlpha = 1;
  context.lineWidth = 1.5;
  for (const { thing, at } of marks) if (thing.id === selected) ring(at, 7, "#fff");
}

/** By rank, each beside its point, and left out where there is no room. */
function drawCaptions(context, view, captions) {
  const taken = captions.map(({ at: [x, y] }) => ({ left: x - 2, right: x + 2, y, reach: 8 }));
  Object.assign(context, {
    textBaseline: "middle",
    textAlign: "left",
    lineJoin: "round",
    lineWidth: 3,
    strokeStyle: GROUND,
  });
  for (const { text, at: [x, y], colour } of captions.sort((a, b) => a.rank - b.rank)) {
    const letters = [...text];
    const short = letters.length > MOST_LETTERS
      ? `${letters.slice(0, MOST_LETTERS - 1).join("")}…`
      : text;
    const { width } = context.measureText(short);
    const spots = [0, -13, 13].flatMap((dy) =>
      [x + 9, x - 9 - width].map((left) => ({ left, right: left + width, y: y + dy }))
    );
    const spot = spots.find(({ left, right, y }) =>
      left > 0 && right < view.width &&
      !taken.some((box) =>
        Math.abs(box.y - y) < (box.reach ?? 13) && left < box.right + 3 && box.left < right + 3
      )
    );
    if (!spot) continue;
    taken.push(spot);
    context.fillStyle = colour;
    context.strokeText(short, spot.left, spot.y);
    context.fillText(short, spot.left, spot.y);
  }
}

/** `marks` are the things in sight, each with where it is `at`. */
export function drawOverlay(context, view, picture) {
  const captions = [];
  drawPlaces(context, view, picture.places, captions);
  if (picture.marks.length <= CROWD) drawBoxes(context, view, picture.marks);
  drawTrails(context, view, picture);
  if (picture.relations) drawRelations(context, view, picture, captions);
  drawMarks(context, picture, captions);
  drawCaptions(context, view, captions);
}
