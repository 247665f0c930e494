// The state of the connection and of the service, and what to do about it.

import { hasToken, setToken } from "./api.js";
import { byId, html, patch } from "./dom.js";
import { whole } from "./format.js";

const CONNECTIONS = {
  connecting: "Connecting",
  connected: "Connected",
  lost: "Connection lost, trying again",
  refused: "Token needed",
};

/** Calls `retry` when a token has been entered. */
export function offerSignIn(retry) {
  const dialog = byId("sign-in");
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    setToken(byId("token").value);
    byId("token").value = "";
    retry();
  });
}

export function showConnection(connection, problem) {
  byId("connection").dataset.state = connection;
  patch(byId("connection"), CONNECTIONS[connection]);
  patch(byId("problem"), problem);
  const dialog = byId("sign-in");
  patch(
    byId("refusal"),
    hasToken() ? "That token is wrong." : "It is the one that the server was started with.",
  );
  if (connection !== "refused") dialog.close();
  else if (!dialog.open) dialog.showModal();
}

export function showCounts(status, scene) {
  const count = (value, noun) =>
    html("span", {}, html("b", {}, whole(value)), ` ${noun}${value === 1 ? "" : "s"}`);
  patch(
    byId("counts"),
    count(scene.count, "representative"),
    count(scene.relations.length, "relation"),
    count(status.observations, "observation"),
    count(status.concepts, "concept"),
    status.suspect_times > 0 && count(status.suspect_times, "suspect time"),
    status.context && html("span", {}, "context ", html("b", {}, status.context)),
  );
}

/** A command that this very service accepts. */
export function showHowToPost(status, shown) {
  byId("empty").hidden = !shown;
  if (!shown) return;
  const mean = [1, 2, 0].slice(0, status.dimension || 2);
  const covariance = mean.map((_, i) => mean.map((_, j) => (i === j ? 0.01 : 0)));
  const observation = { time: status.time ?? 0, attributes: { position: { mean, covariance } } };
  const token = hasToken() ? ' -H "Authorization: Bearer $CREDENT_TOKEN"' : "";
  const address = new URL("observations", location).href.replaceAll("'", "%27");
  patch(
    byId("empty").lastElementChild,
    `curl '${address}'${token} \\\n  -H 'Content-Type: application/jsonl' \\\n  -d '${
      JSON.stringify(observation)
    }'`,
  );
}
