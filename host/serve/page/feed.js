// Keeps asking the service for the scene, as often as it changes and as its size allows.

import { get, getRepresentative, Refusal } from "./api.js";

const MOST_REPRESENTATIVES = 20_000;
const LEAST_PAUSE_MS = 80;
const IDLE_PAUSE_MS = 300;
const RETRY_PAUSE_MS = 1000;
/** The pause after a request, in multiples of its duration: a monitor must not slow the sensors. */
const REST = 4;

export const intentionName = (status) => status.intention ?? "intention";

export class Feed {
  #wanted;
  #publish;
  #asked = {};
  #woken = false;
  #resume = () => {};

  /**
   * `wanted()` gives {time, selected, tentative}, with a null time for the present. `publish` gets
   * whichever are new of {connection, problem, status, places, answer, details}.
   */
  constructor(wanted, publish) {
    this.#wanted = wanted;
    this.#publish = publish;
  }

  /** Asks at once, because something else is wanted. */
  wake() {
    this.#woken = true;
    this.#resume();
  }

  async run() {
    for (;;) {
      this.#woken = false;
      const rest = document.hidden ? IDLE_PAUSE_MS : await this.#attempt();
      if (this.#woken) continue;
      await new Promise((resume) => {
        this.#resume = resume;
        if (rest < Infinity) setTimeout(resume, rest);
      });
    }
  }

  /** Gives the pause until the next attempt. */
  async #attempt() {
    const start = performance.now();
    try {
      if (!await this.#refresh()) return IDLE_PAUSE_MS;
      return Math.max(LEAST_PAUSE_MS, REST * (performance.now() - start));
    } catch (error) {
      this.#asked = {};
      if (!(error instanceof Refusal)) {
        this.#publish({ connection: "lost", problem: "" });
      } else if (error.status === 401) {
        this.#publish({ connection: "refused", problem: "" });
        return Infinity;
      } else {
        const connection = error.status > 500 ? "lost" : "connected";
        this.#publish({ connection, problem: error.message });
      }
      return RETRY_PAUSE_MS;
    }
  }

  /** Tells whether the scene or the selection had to be read. */
  async #refresh() {
    const status = await get("status");
    const { time, selected, tentative } = this.#wanted();
    // The past is settled; the present and predictions change with every record.
    const version = time !== null && time < status.time ? time : [time, status.records];
    const asked = { scene: String([version, tentative]), details: String([version, selected]) };
    const news = { status, connection: "connected", problem: status.store_problem ?? "" };
    if (!this.#asked.scene) news.places = await get("places");
    if (asked.scene !== this.#asked.scene) {
      const attributes = `position,size,${intentionName(status)}`;
      const limit = MOST_REPRESENTATIVES;
      news.answer = await get("representatives", { time, tentative, attributes, limit });
    }
    if (selected !== null && asked.details !== this.#asked.details) {
      const [representative, assessment] = await Promise.all([
        getRepresentative(selected, time),
        get("bestimmtheit", { entity: selected, time, tentative: true, requests: 1 }),
      ]);
      news.details = { id: selected, representative, assessment };
    }
    this.#asked = asked;
    this.#publish(news);
    return Boolean(news.answer || news.details);
  }
}
