# The cubic system of Krauthausen (2012), section 4.4.2. It has no sensor: prediction alone gives
# its density several modes. A state beyond about ±2.45 diverges, so keep runs short.
states: [x]
prior: {mean: 0.4, deviation: 0.8}
transition:
  equations: {x: 2 * x - 0.5 * x^3}
  noise: {deviation: 0.175}
