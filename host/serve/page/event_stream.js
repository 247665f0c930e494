// Follows the server-sent events. EventSource cannot send the token, so this reads them itself.

import { get, pause, request } from "./api.js";

// Updates are far too many to list.
const KINDS = "created,classified,needs_reconfirmation,deleted,situation_begun,situation_ended";
const RETRY_PAUSE_MS = 1000;
/** How far back a new page starts, counting updates. */
const RECENT_EVENTS = 10_000;

const field = (frame, name) => frame.match(new RegExp(`(?:^|\n)${name}: ([^\n]*)`))?.[1];

/**
 * Calls `receive` with each batch of events, for as long as `ready()`, and again whenever it is. Its
 * second argument says that the events before came from another store.
 */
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
        const frames = (rest + value).split("\n\n");
        rest = frames.pop();
        // A frame without data only tells how far the stream has come.
        after = Number(field(frames.at(-1) ?? "", "id") ?? after);
        const events = frames.map((frame) => field(frame, "data")).filter(Boolean).map((data) =>
          JSON.parse(data)
        );
        receive(
          events.filter(({ event }) => event !== "reset"),
          events.some((event) => event.event === "reset" && event.id < event.after),
        );
      }
    } catch {
      // The feed reports on the connection.
    }
    stream.abort();
  }
}
