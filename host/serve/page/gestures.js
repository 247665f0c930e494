// Mouse, touch and keys on a view.

const CLICK_PIXELS = 4;
const KEY_PIXELS = 30;

/** Calls drag(dx, dy, sideways), zoom(factor, x, y), click(x, y) and hover(x, y), in pixels. */
export function onGestures(element, { drag, zoom, click, hover }) {
  const pointers = new Map();
  let travel = 0;
  element.addEventListener("pointerdown", ({ pointerId, offsetX, offsetY }) => {
    element.setPointerCapture(pointerId);
    pointers.set(pointerId, [offsetX, offsetY]);
    travel = 0;
  });
  element.addEventListener(
    "pointermove",
    ({ pointerId, offsetX: x, offsetY: y, shiftKey, buttons }) => {
      if (!pointers.has(pointerId)) return hover(x, y);
      const [fromX, fromY] = pointers.get(pointerId);
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
      pointers.set(pointerId, [x, y]);
      travel += Math.hypot(x - fromX, y - fromY);
      if (travel <= CLICK_PIXELS) return;
      if (!other) return drag(x - fromX, y - fromY, shiftKey || buttons > 1);
      const apart = (a, b) => Math.hypot(a - other[0], b - other[1]) || 1;
      zoom(apart(x, y) / apart(fromX, fromY), (x + other[0]) / 2, (y + other[1]) / 2);
      drag((x - fromX) / 2, (y - fromY) / 2, true);
    },
  );
  element.addEventListener("pointerup", ({ pointerId, offsetX, offsetY, button }) => {
    if (pointers.delete(pointerId) && travel <= CLICK_PIXELS && button === 0) {
      click(offsetX, offsetY);
    }
  });
  element.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
  element.addEventListener("pointerleave", () => hover(NaN, NaN));
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
  }, { passive: false });
  element.addEventListener("keydown", (event) => {
    const way =
      { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(way || factor)) return;
    event.preventDefault();
    if (way) drag(way[0] * KEY_PIXELS, way[1] * KEY_PIXELS, event.shiftKey);
    else zoom(factor, element.clientWidth / 2, element.clientHeight / 2);
  });
}
