"""Learns the error of a range sensor that hears echoes, and filters with it."""

import numpy as np

import credent

random = np.random.default_rng(0)


def measure(distance: np.ndarray) -> np.ndarray:
    """A third of the readings take a detour, which grows with the distance."""
    echo = random.random(len(distance)) < 1 / 3
    return random.normal(distance + echo * (0.5 + 0.1 * distance), 0.1, len(distance))


def tracker(noise: object) -> credent.System:
    return credent.System(
        {
            "states": ["distance"],
            "prior": {"mean": 10, "deviation": 1},
            "transition": {
                "equations": {"distance": "10 + 0.98 * (distance - 10)"},
                "noise": {"deviation": 0.3},
            },
            "sensors": {"sonar": {"equations": {"range": "distance"}, "noise": noise}},
        }
    )


known = random.uniform(2, 20, 2000)
errors = measure(known) - known
sensor = credent.ConditionalDensity().fit({"distance": known}, {"error": errors})

gaussian = tracker({"mean": errors.mean(), "deviation": errors.std()})
learned = tracker({"model": sensor})
truth = gaussian.simulate(1000)["distance"]
run = {"range": measure(truth), "distance": truth}
for name, system in ("Gaussian", gaussian), ("learned", learned):
    track = system.filter(run)
    error = np.sqrt(np.mean((track["distance"] - truth) ** 2))
    print(f"{name} noise, {track.method} filter: RMSE {error:.3f}")
