// The outline of a place on the floor.

const circle = ([x, y = 0], radius, from = 0, angle = 2 * Math.PI) =>
  Array.from({ length: 33 }, (_, i) => {
    const turn = from + (angle * i) / 32;
    return [x + radius * Math.cos(turn), y + radius * Math.sin(turn)];
  });

/** The corners [x, y] of a region in any of its four forms. */
export function outlineOf(region) {
  if (region.polygon) return region.polygon;
  if (region.radius) return circle(region.centre ?? region.center, region.radius);
  if (region.origin) {
    const { origin, direction: [x, y = 0], angle, range } = region;
    return [
      [origin[0], origin[1] ?? 0],
      ...circle(origin, range, Math.atan2(y, x) - angle / 2, angle),
    ];
  }
  const [[left, bottom = 0], [right, top = 0]] = [region.min, region.max];
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}
