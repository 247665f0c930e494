"""Learns a density and a conditional density, and draws both into fit.png."""

import matplotlib.pyplot as plt
import numpy as np

import credent

random = np.random.default_rng(0)
speed = 8 * random.weibull(2, 2000)
curtailed = random.random(2000) < 0.2
power = np.where(curtailed, 40, 100) / (1 + np.exp(4.5 - speed / 2)) + random.normal(0, 2, 2000)
turbine = {"speed": speed, "power": power}

density = credent.Density().fit(turbine)
curve = credent.ConditionalDensity().fit(turbine, "power")
print(density.mixture_, density.summary_, sep="\n")
modes = curve.predict_distribution([[14]], modes=2).modes[0]
print(f"at a speed of 14 the power is near {modes[0]:.0f}, or else {modes[1]:.0f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
density.plot(turbine, ax=left).set_title("Where the rows lie")
curve.plot(turbine, ax=right).set_title("The power at each speed")
right.legend()
figure.savefig("fit.png")
