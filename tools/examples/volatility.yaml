# Stochastic volatility: daily returns y, in percent, whose log variance x reverts to its mean.
# The state shows only in the noise, so this takes the particle filter.
states: [x]
parameters: {mu: 2 * log(0.5992), rho: 0.9702, sigma: 0.178}
prior: {mean: mu, variance: sigma^2 / (1 - rho^2)}
transition:
  equations: {x: mu + rho * (x - mu)}
  noise: {deviation: sigma}
sensors:
  returns:
    equations: {y: 0}
    noise: {deviation: exp(x / 2)}
