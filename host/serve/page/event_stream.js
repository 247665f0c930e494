// Follows the server-sent events. EventSource cannot send the token, so this reads them itself.

import { get, pause, request } from "./api.js";

// Updates are far too many to list.
const KINDS = "created,classified,needs_reconfirmation,deleted,situation_begun,situation_ended";
const RETRY_PAUSE_MS = 1000;
/** How far back a new page starts, counting updates. */
const RECENT_EVENTS = 10_000;

/** Calls `receive` with each batch of events, for as long as `ready()`, and again whenever it is. */
export async function followEvents(ready, receive) {
  let after = null;
  for (;; await pause(ready() ? RETRY_PAUSE_MS : 100)) {
    if (!ready()) continue;
    const stream = new AbortController();
    try {
      after ??= Math.max(0, (await get("status")).last_event - RECENT_EVENTS);
      const response = await request("events", { after, kinds: KINDS }, stream.signal);
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = ""; ready();) {
        const { value, done } = await reader.read();
        if (done) break;
        const lines = (rest + value).split("\n");
        rest = lines.pop();
        const events = lines.filter((line) => line.startsWith("data: ")).map((line) =>
          JSON.parse(line.slice(6))
        );
        after = events.at(-1)?.id ?? after;
        receive(events.filter(({ event }) => event !== "reset"));
      }
    } catch {
      // The feed reports on the connection.
    }
    stream.abort();
  }
}
