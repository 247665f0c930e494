// Reads the JSON forms of a belief. A label may have any name, so values tell the forms apart.

export function kindOf(belief) {
  if (!belief) return "blank";
  if (Array.isArray(belief.mean)) return "Gaussian";
  if (Array.isArray(belief.means)) return "mixture";
  if (Array.isArray(belief.particles)) return "particles";
  return typeof belief.joint === "object" ? "joint" : "categorical";
}

export const sum = (items, term) => items.reduce((total, item) => total + term(item), 0);

/** [label, probability] by falling probability. */
export function sharesOf(belief) {
  const shares = kindOf(belief) === "joint"
    ? Object.entries(belief.joint).map(([label, part]) => [label, part.probability])
    : Object.entries(kindOf(belief) === "categorical" ? belief : {});
  return shares.sort((a, b) => b[1] - a[1]);
}

/** The continuous part as {weight, mean, covariance}. A particle has no covariance. */
export function componentsOf(belief) {
  switch (kindOf(belief)) {
    case "Gaussian":
      return [{ weight: 1, mean: belief.mean, covariance: belief.covariance }];
    case "mixture":
    case "particles":
      return belief.weights.map((weight, i) => ({
        weight,
        mean: (belief.means ?? belief.particles)[i],
        covariance: belief.covariances?.[i],
      }));
    case "joint":
      return Object.values(belief.joint).flatMap(({ probability, value }) =>
        componentsOf(value).map((part) => ({ ...part, weight: part.weight * probability }))
      );
    default:
      return [];
  }
}

/** The Gaussian with the same mean and covariance. */
export function momentsOf(components) {
  if (components.length === 1 && components[0].covariance) return components[0];
  const total = sum(components, (part) => part.weight);
  const average = (term) => sum(components, (part) => part.weight * term(part)) / total;
  const mean = components[0].mean.map((_, i) => average((part) => part.mean[i]));
  const covariance = mean.map((a, i) =>
    mean.map((b, j) =>
      average((part) => (part.covariance?.[i][j] ?? 0) + (part.mean[i] - a) * (part.mean[j] - b))
    )
  );
  return { weight: total, mean, covariance };
}

/** The square roots of the 95% quantiles of chi-square, by dimension. */
const RADIUS = [0, 1.96, 2.448, 2.795];

/**
 * The 95% region in at most `dimension` leading coordinates, as the lower triangle [xx, yx, yy, zx,
 * zy, zz] of the matrix that maps the unit sphere to it.
 */
export function regionOf(covariance, dimension) {
  const size = Math.min(dimension, covariance.length);
  const at = (i, j) => (i < size ? covariance[i][j] * RADIUS[size] ** 2 : 0);
  const root = (value) => Math.sqrt(Math.max(value, 0));
  const over = (value, divisor) => (divisor > 0 ? value / divisor : 0);
  const xx = root(at(0, 0));
  const [yx, zx] = [over(at(1, 0), xx), over(at(2, 0), xx)];
  const yy = root(at(1, 1) - yx * yx);
  const zy = over(at(2, 1) - zx * yx, yy);
  return [xx, yx, yy, zx, zy, root(at(2, 2) - zx * zx - zy * zy)];
}
