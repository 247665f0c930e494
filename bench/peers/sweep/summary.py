"""One feature's timings as rows of the report, and as a line of a Markdown table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from report import Row, quantity, speedup
from sweep.feature import Feature
from sweep.measure import Timing

#: Leaving a cache costs up to this factor, whatever the algorithm.
GROWTH_ALLOWED = 2
#: Memory below this is the allocator's noise.
LEAST_BYTES = 2_000_000

HEADER = (
    "| feature | usual size | from | time | fastest peer | usual | tiny | 10x | worst d "
    "| other precision | AVX2 | 2 threads | time at 10x | MB, usual and 10x |\n"
    "|---|---|---|--:|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
)


@dataclass
class Series:
    """A feature through one interface, by the labels of its cases."""

    feature: Feature
    interface: str
    timings: dict[str, Timing] = field(default_factory=dict)

    def ratios(self) -> dict[str, float]:
        return {label: each.ratio for label, each in self.timings.items() if each.ratio}

    def worst(self) -> float:
        """The least ratio as a share of its target."""
        return min(self.ratios().values(), default=math.inf) / self.feature.target

    def growths(self) -> dict[str, float]:
        usual, large = self.timings.get("usual"), self.timings.get("10x")
        if not (usual and large):
            return {}
        found = {"time": large.seconds / usual.seconds}
        if usual.peak_bytes is not None and large.peak_bytes is not None:
            found["memory"] = large.peak_bytes / max(usual.peak_bytes, LEAST_BYTES)
        return found

    def rows(self) -> Iterator[Row]:
        work = f"{self.feature.name}, {self.interface}"
        for label, each in self.timings.items():
            note = "" if each.peak_bytes is None else f"{each.peak_bytes / 1e6:.0f} MB"
            if each.peers:
                target = self.feature.target
                yield speedup(f"{work}, {label}", each.seconds, each.peers, target, note)
            else:
                yield Row(f"{work}, {label}", each.seconds, "s", note=note)
        limit = GROWTH_ALLOWED * 10**self.feature.order
        for what, growth in self.growths().items():
            title = f"{work}, {what} at 10x"
            yield Row(title, growth, "x", target=f"<= {limit:.3g}", met=growth <= limit)

    def cell(self, labels: Sequence[str]) -> str:
        """The least ratio among these cases, in bold if it misses the target."""
        ratios = {label: ratio for label, ratio in self.ratios().items() if label in labels}
        if not ratios:
            return ""
        label = min(ratios, key=ratios.__getitem__)
        ratio = ratios[label]
        text = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}" if ratio >= 2 else f"{ratio:.2f}"
        text = text if ratio >= self.feature.target else f"**{text}**"
        return f"{text} ({label.removeprefix('d = ')})" if label.startswith("d = ") else text

    def line(self) -> str:
        feature, usual = self.feature, self.timings.get("usual")
        peaks = (self.timings.get(label) for label in ("usual", "10x"))
        growth = self.growths().get("time")
        cells = [
            feature.name,
            f"{feature.usual:,} {feature.unit}" + (f", d = {feature.d}" if feature.d else ""),
            self.interface,
            quantity(float(f"{usual.seconds:.2g}"), "s") if usual else "",
            min(usual.peers, key=usual.peers.__getitem__, default="") if usual else "",
            *(self.cell([label]) for label in ("usual", "tiny", "10x")),
            self.cell([label for label in self.timings if label.startswith("d = ")]),
            self.cell(feature.precisions[1:]),
            *(self.cell([label]) for label in ("AVX2", "2 threads")),
            f"{growth:.1f}x" if growth else "",
            ", ".join(f"{e.peak_bytes / 1e6:.0f}" for e in peaks if e and e.peak_bytes is not None),
        ]
        return f"| {' | '.join(cells)} |"


def markdown(series: Sequence[Series]) -> str:
    return "\n".join([HEADER, *(each.line() for each in series)]) + "\n"
