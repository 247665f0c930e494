"""Submodel selection on the synthetic kitchen, beside the full pass and skipping frames."""

from collections.abc import Iterator

from harness import Bench, Json
from report import Row, outcome, quantity, speedup

#: Nodes and rows. The situation changes about once in a hundred rows.
SIZES = {611: 12_000, 6_000: 4800, 60_000: 2000, 600_000: 240}
#: Nodes and components.
TARGET_CASE = (60_000, 16)
#: The size at which other criteria, horizons and costs are tried.
VARIED_NODES = 6_000


def cases(bench: Bench) -> Iterator[tuple[int, int, int, str]]:
    for nodes, rows in ({611: 100} if bench.quick else SIZES).items():
        yield nodes, 1, rows, "independent"
        for form in "independent", "combinations", "unstructured":
            yield nodes, 16, rows, form


def quality(run: Json) -> str:
    return (
        f"accuracy {run['accuracy']:.3f}, L1 error {run['error']:.3f} (99%: {run['error_99']:.2f}),"
        f" delay {run['delay']:.2f}, work {run['work']:.2f},"
        f" 99% within {quantity(run['seconds_99'], 's')}"
    )


def run(bench: Bench) -> Iterator[Row]:
    for nodes, components, rows, form in cases(bench):
        if not bench.includes(str(nodes)):
            continue
        judged = (nodes, components) == TARGET_CASE and form != "unstructured"
        varied = (nodes == VARIED_NODES or bench.quick) and form == "combinations"
        flags = f"{form},variants" if varied else form
        result = bench.run("scenario", "selection", nodes, components, rows, flags)
        runs = result["runs"]
        full = runs.pop("full")
        model = f"{result['nodes']:,} nodes, {components} components, {form}"
        default = f"off by default: {result['off_because']}" if result["off_because"] else "on"
        yield Row(f"{model}: full", full["seconds"], "s", note=f"{quality(full)}; {default}")
        for name, own in runs.items():
            target = 3 if judged and name == "selection" else None
            peer = {"full": full["seconds"]}
            yield speedup(f"{model}: {name}", own["seconds"], peer, target, quality(own))
        if judged:
            lost = 100 * (full["accuracy"] - runs["selection"]["accuracy"])
            yield Row(f"{model}: accuracy lost", lost, "points", target="<= 3", met=lost <= 3)
        if form == "unstructured":
            yield outcome(f"{model}: off by default", bool(result["off_because"]), default)
