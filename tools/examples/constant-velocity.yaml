# A target in the plane with white acceleration of spectral density q, and a sensor of its position.
# The transition is exact for any time between rows.
states: [x, vx, y, vy]
parameters: {q: 0.1, sigma: 1}
define:
  position: q * dt^3 / 3
  cross: q * dt^2 / 2
  velocity: q * dt
prior: {mean: [0, 1, 0, 1], deviation: [2, 0.5, 2, 0.5]}
transition:
  equations:
    x: x + vx * dt
    y: y + vy * dt
  noise:
    covariance:
      - [position, cross, 0, 0]
      - [cross, velocity, 0, 0]
      - [0, 0, position, cross]
      - [0, 0, cross, velocity]
sensors:
  position:
    equations: {px: x, py: y}
    noise: {deviation: sigma}
