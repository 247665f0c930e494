# The yearly flow of the Nile at Aswan as a local level: a random walk seen through noise.
# Each row of the table is one step.
states: [level]
parameters: {level_variance: 1469.1, gauge_variance: 15099}
prior: {mean: 0, variance: 1e7}
transition:
  noise: {variance: level_variance}
sensors:
  gauge:
    equations: {volume: level}
    noise: {variance: gauge_variance}
