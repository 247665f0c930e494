// One colour for each name, kept while the page is open.

const PALETTE = [
  "#5cb8ff",
  "#ffb454",
  "#4fd6a0",
  "#ff7eb0",
  "#b79cff",
  "#e8e06a",
  "#4fd8e0",
  "#ff8a6b",
  "#a3d962",
  "#e29bf0",
  "#8fa4ff",
  "#d2b48c",
];
const MOST_NAMES = 4096;

export const NEUTRAL = "#9fb0c7";

export const nthColour = (index) => PALETTE[index % PALETTE.length];

function colouring() {
  const given = new Map();
  return (name) => {
    if (!name || name === "unknown") return NEUTRAL;
    if (!given.has(name) && given.size < MOST_NAMES) given.set(name, nthColour(given.size));
    return given.get(name) ?? NEUTRAL;
  };
}

export const typeColour = colouring();
export const intentionColour = colouring();
