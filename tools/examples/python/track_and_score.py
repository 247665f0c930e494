"""Writes detections of six coloured targets among clutter, and their truth; then tracks them."""

from pathlib import Path

import numpy as np
import pandas

import credent

random = np.random.default_rng(0)
angles = np.linspace(0, np.pi, 6, endpoint=False)
colours = random.dirichlet(np.ones(4), 6)
truth, seen = [], []
for time in range(80):
    heading = angles + 0.01 * time
    points = (time - 40) * np.column_stack([np.cos(heading), np.sin(heading)])
    truth += [[time, target, *points[target]] for target in range(6)]
    for target in np.flatnonzero(random.random(6) < 0.9):
        colour = random.multinomial(100, colours[target])
        seen.append([time, *random.normal(points[target], 0.5), *colour])
    for point in random.uniform(-45, 45, (10, 2)):
        seen.append([time, *point, *random.multinomial(100, random.dirichlet(np.ones(4)))])

bins = [f"colour_{k}" for k in range(4)]
pandas.DataFrame(seen, columns=["time", "x", "y", *bins]).to_csv("detections.csv", index=False)
pandas.DataFrame(truth, columns=["time", "id", "x", "y"]).to_csv("truth.csv", index=False)

for attributes in (False, True):
    tracks = credent.track("detections.csv", noise=0.5, acceleration=0.1, attributes=attributes)
    score = credent.score_tracks("truth.csv", tracks, cutoff=2.5)
    print(f"colour {attributes}: IDF1 {score.idf1:.1%}, GOSPA {score.gospa.distance:.2f}")
Path("tracks.svg").write_text(tracks.svg(), encoding="utf-8")
