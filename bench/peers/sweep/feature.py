"""How an area describes a feature to the sweep, and the cases that follow from that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from harness import Bench

Work = Callable[[], object]


@dataclass(frozen=True)
class Case:
    size: int
    d: int
    precision: str = "float64"
    #: A value of CREDENT_ISA, or empty for the widest. The peers always use the whole processor.
    isa: str = ""
    threads: int = 1


@dataclass(frozen=True)
class Part:
    """A slow peer, which is given only `share` of the work. Its time is scaled up."""

    work: Work
    share: float


@dataclass(frozen=True)
class Contest:
    """One case of a feature, ready to be timed. Every call must be repeatable."""

    python: Work | None = None
    #: The arguments of the program, without device, threads and `--json`.
    command: Sequence[object] = ()
    #: Returns the seconds that a C++ program measured around its call of the library.
    cpp: Callable[[], float] | None = None
    #: They work in memory, and stand beside `python` and `cpp`.
    peers: Mapping[str, Work | Part] = field(default_factory=dict)
    #: They work from file to file, and stand beside `command`.
    file_peers: Mapping[str, Work | Part] = field(default_factory=dict)
    #: Called after the timings. Raises unless both sides compute the same.
    check: Work | None = None


@dataclass(frozen=True)
class Feature:
    name: str
    make: Callable[[Bench, Case], Contest]
    tiny: int
    usual: int
    #: What the size counts.
    unit: str
    #: The usual dimension, or 0 for work that has none.
    d: int = 0
    dimensions: Sequence[int] = (1, 3, 7, 16, 40)
    #: The size in another dimension, where the usual size would take too long.
    size_at: Callable[[int], int] | None = None
    #: The usual one comes first.
    precisions: Sequence[str] = ("float64",)
    #: The algorithm needs time in proportion to the size to this power.
    order: float = 1
    target: float = 2

    def cases(self, quick: bool) -> Iterator[tuple[str, Case]]:
        """The usual case, and those that differ from it in one respect."""
        usual = Case(self.tiny if quick else self.usual, self.d, self.precisions[0])
        yield "usual", usual
        if not quick:
            yield "tiny", replace(usual, size=self.tiny)
            yield "10x", replace(usual, size=10 * usual.size)
        for d in self.dimensions if self.d else ():
            if d != self.d:
                size = self.size_at(d) if self.size_at and not quick else usual.size
                yield f"d = {d}", replace(usual, d=d, size=size)
        for precision in self.precisions[1:]:
            yield precision, replace(usual, precision=precision)
        yield "AVX2", replace(usual, isa="avx2")
        yield "2 threads", replace(usual, threads=2)
