# A ball that noise now and then kicks from one well into the other, at x = ±0.96. Its sensor bends
# back: the left well reads almost as the ridge between them does.
states: [x]
prior: {mean: 1, deviation: 0.3}
transition:
  equations: {x: tanh(2 * x)}
  noise: {deviation: 0.35}
sensors:
  meter:
    equations: {y: x + 0.8 * x^2}
    noise: {deviation: 0.15}
