# Kitagawa's growth process, seen through a sine, as in Krauthausen (2012), section 4.4.2.
# Each measurement fits many states, which defeats filters that keep one Gaussian.
states: [x]
parameters: {start: 0, spread: 0.5}
prior: {mean: start, deviation: spread}
transition:
  equations: {x: 0.5 * x + 25 * x / (1 + x^2)}
  noise: {deviation: 0.2}
sensors:
  sine:
    equations: {y: 5 * sin(2 * x)}
    noise: {deviation: 0.01}
