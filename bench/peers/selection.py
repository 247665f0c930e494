"""Submodel selection on the synthetic kitchen, beside the full pass and skipping frames."""

from collections.abc import Iterator

from harness import Bench, Json
from report import Row, outcome, quantity, speedup

#: Nodes and rows.
SIZES = ((611, 4800), (6_000, 2400), (60_000, 1000), (600_000, 120))
#: Nodes and components.
TARGET_CASE = (60_000, 16)


def cases(bench: Bench) -> Iterator[tuple[int, int, int, str]]:
    for nodes, rows in ((611, 100),) if bench.quick else SIZES:
        for components in (1, 16):
            yield nodes, components, rows, "independent"
        if nodes <= 60_000:
            yield nodes, 16, rows, "combinations"
    yield bench.size(60_000, 611), 16, bench.size(500, 100), "unstructured"


def quality(run: Json) -> str:
    return (
        f"accuracy {run['accuracy']:.3f}, L1 error {run['error']:.3f} (99%: {run['error_99']:.2f}),"
        f" delay {run['delay']:.2f}, 99% within {quantity(run['seconds_99'], 's')}"
    )


def run(bench: Bench) -> Iterator[Row]:
    for nodes, components, rows, form in cases(bench):
        if not bench.includes(str(nodes)):
            continue
        judged = (nodes, components) == TARGET_CASE and form != "unstructured"
        flags = f"{form},variants" if (judged or bench.quick) and form == "combinations" else form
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
