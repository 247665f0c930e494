"""Table 4.3 of Belkin (2015): one target among 100 false detections a scan, with 8 hypotheses."""

from collections.abc import Iterator

from harness import Bench, Json
from report import Row, quantity

METHODS = ("prune", "west", "salmond", "runnalls", "williams", "wc", "wd", "auto")
#: False detections in a square of one deviation of the noise. The thesis gives none.
DENSITY = 0.012


def run(bench: Bench) -> Iterator[Row]:
    runs = bench.size(100, 1)

    def follow(method: str, weak: str = "given") -> Json:
        return bench.run("scenario", "tracker-reduction", method, runs, DENSITY, weak)

    results = {method: follow(method) for method in METHODS}
    results["auto, choosing its own blur and window"] = follow("auto", "open")
    for method, found in results.items():
        note = f"{found['components']:.0f} components to 8 in {quantity(found['seconds'], 's')}"
        if found["refused"]:
            note += f"; {found['refused']} left to Runnalls"
        for field, title in (("lost", f"tracks lost of {runs}"), ("log_wsd", "mean log10 WSD")):
            peer = results["runnalls"][field]
            judged = method == "auto"
            yield Row(
                f"{method}, {title}",
                found[field],
                peer="Runnalls",
                peer_value=peer,
                target="<= peer" if judged else "",
                met=found[field] <= peer if judged else None,
                note=note if field == "lost" else "",
            )
