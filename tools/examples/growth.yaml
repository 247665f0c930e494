# The univariate growth model of Gordon, Salmond and Smith (1993). Its sensor sees only the square
# of the state, so the belief often has two modes. models/growth.hpp is the same in C++.
states: [x]
prior: {mean: 0, deviation: 2}
transition:
  equations: {x: 0.5 * x + 25 * x / (1 + x^2) + 8 * cos(1.2 * t)}
  noise: {variance: 10}
sensors:
  square:
    equations: {y: x^2 / 20}
    noise: {deviation: 1}
