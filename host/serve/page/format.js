// Numbers and times as text.

/** Times from here on, which is 1979, are taken for Unix time. */
const EARLIEST_UNIX_TIME = 3e8;

export const whole = (value) => value.toLocaleString("en");

export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 - 1e-9 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** With the digits that tell apart values `step` apart, however far from zero they lie. */
export function rounded(value, step) {
  if (!(step > 0)) return String(value);
  const place = Math.floor(Math.log10(step) + 1e-9);
  if (place < -7 || Math.abs(value) >= 1e12) {
    const digits = Math.floor(Math.log10(Math.abs(value) || step)) - place;
    return value.toExponential(Math.min(Math.max(digits, 0), 15));
  }
  return value.toFixed(Math.max(0, -place)).replace(/^-(?=[0.]+$)/, "");
}

/** The least of 1, 2 and 5 times a power of ten that is not below `least`. */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least * (1 - 1e-9));
}

/** The multiples of `step` from `low` to `high`. */
export function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 1000);
  return Array.from({ length }, (_, i) => (first + i) * step);
}

export function duration(seconds) {
  const size = Math.abs(seconds);
  if (size < 100) return `${Number(seconds.toFixed(1))} s`;
  if (size < 6000) return `${Math.round(seconds / 60)} min`;
  return size < 172_800
    ? `${Math.round(seconds / 3600)} h`
    : `${Math.round(seconds / 86_400)} days`;
}

/** Unix time is shown in the browser's time zone. */
export function clock(time, { date = false, tenths = true } = {}) {
  if (time < EARLIEST_UNIX_TIME) return `${time.toFixed(tenths ? 1 : 0)} s`;
  const moment = Math.round(time * 10) * 100;
  const local = new Date(moment - new Date(moment).getTimezoneOffset() * 60_000);
  return local.toISOString().replace("T", " ").slice(date ? 0 : 11, tenths ? 21 : 19);
}
