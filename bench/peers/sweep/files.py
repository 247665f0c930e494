"""Tables and model files, start-up, frames in Python, and `filter` from file to file."""

import gzip
import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv

import mixtures
import stream
import stream_peers
import tables
from harness import Bench, require_close
from sweep.feature import Case, Contest, Feature, Part, Work
from tables import Array

SEED = 1105
WORDS = np.array(["walking", "lying down", "Karlsruhe, Germany", "idle"])

Save = Callable[[pl.DataFrame, Path], object]


def numbers(case: Case) -> Array:
    """Columns of different sizes, so that their cells differ in length."""
    return tables.curved(case.d, case.size, SEED) * 7.0 ** (np.arange(case.d) % 4)


def frame_of(points: Array) -> pl.DataFrame:
    return pl.DataFrame(points, [f"x{j}" for j in range(points.shape[1])], orient="row")


def cells(count: int) -> Callable[[int], int]:
    return lambda d: count // d


def save_all_digits(frame: pl.DataFrame, path: Path) -> None:
    frame.write_csv(path)


def save_short(frame: pl.DataFrame, path: Path) -> None:
    frame.write_csv(path, float_precision=3)


def save_exponents(frame: pl.DataFrame, path: Path) -> None:
    tables.save_csv(path, frame.to_numpy(), "%.9e")


def save_quoted(frame: pl.DataFrame, path: Path) -> None:
    frame.write_csv(path, float_precision=3, quote_style="always", line_terminator="\r\n")


def save_with_text(frame: pl.DataFrame, path: Path) -> None:
    random = np.random.default_rng(SEED)
    dates = np.datetime64("2024-05-31T00:00:00") + np.arange(len(frame))
    text = pl.DataFrame({"when": dates.astype(str), "activity": random.choice(WORDS, len(frame))})
    save_short(text.hstack(frame), path)


def save_gzip(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(gzip.compress(frame.write_csv(float_precision=3).encode(), 4))


def read_text(save: Save, peer: str = "pandas") -> Callable[[Bench, Case], Contest]:
    """The goal names pandas. Features of their own put the faster readers beside it."""

    def make(bench: Bench, case: Case) -> Contest:
        path = bench.scratch / ("table.csv.gz" if save is save_gzip else "table.csv")
        save(frame_of(numbers(case)), path)
        peers: dict[str, Work] = {
            "pandas": partial(pd.read_csv, path),
            "Polars": partial(pl.read_csv, path),
            "pyarrow": partial(pyarrow.csv.read_csv, path),
        }
        mean = pd.read_csv(path).select_dtypes(float).to_numpy().mean()
        return reading(bench, case, path, {peer: peers[peer]}, mean)

    return make


def reading(bench: Bench, case: Case, path: Path, peers: dict[str, Work], mean: float) -> Contest:
    result: dict[str, float] = {}

    def cpp() -> float:
        result.update(bench.run("scenario", "read-table", path, case.threads))
        return result["seconds"]

    return Contest(
        cpp=cpp, peers=peers, check=lambda: require_close("mean", result["mean"], mean, 1e-9)
    )


def read_wide(bench: Bench, case: Case) -> Contest:
    """The size counts columns."""
    return read_text(save_short)(bench, Case(200, case.size, threads=case.threads))


def read_npy(bench: Bench, case: Case) -> Contest:
    points = numbers(case).astype(case.precision)
    path = tables.save_npy(bench.scratch / "table.npy", points)

    def checked() -> bool:
        return bool(np.isfinite(np.asfortranarray(np.load(path), np.float64)).all())

    peers: dict[str, Work] = {"NumPy, to checked float64 columns": checked}
    return reading(bench, case, path, peers, points.mean(dtype=np.float64))


def write_csv(bench: Bench, case: Case) -> Contest:
    """Neither side waits for the disk."""
    frame = frame_of(numbers(case))
    source = tables.save_npy(bench.scratch / "table.npy", frame.to_numpy())
    path = bench.scratch / "written.csv"

    def check() -> None:
        require_close("cells", pl.read_csv(path).equals(frame), True, 0)

    return Contest(
        cpp=lambda: bench.run("scenario", "write-table", source, path, case.threads)["seconds"],
        peers={"Polars": partial(frame.write_csv, os.devnull)},
        check=check,
    )


def model_file(bench: Bench, case: Case) -> Path:
    """A few components over and over, since large ones are slow to make."""
    model = mixtures.overlapping(case.d, min(case.size, 8), SEED)
    for field in ("weights", "means", "covariances"):
        model[field] = (model[field] * case.size)[: case.size]
    return mixtures.save(bench.scratch / "model.json", model)


def read_model(bench: Bench, case: Case) -> Contest:
    import credent

    path = model_file(bench, case)

    def by_hand() -> tuple[Array, ...]:
        model = orjson.loads(path.read_bytes())
        weights, means = np.array(model["weights"]), np.array(model["means"])
        return weights, means, np.linalg.cholesky(model["covariances"])

    def check() -> None:
        require_close("means", abs(credent.Mixture.load(path).means - by_hand()[1]).max(), 0, 0)

    python = partial(credent.Mixture.load, path)
    return Contest(python=python, peers={"orjson, NumPy": by_hand}, check=check)


def write_model(bench: Bench, case: Case) -> Contest:
    """Neither side waits for the disk."""
    import credent

    mixture = credent.Mixture.load(model_file(bench, case))
    names = ("weights", "means", "covariances")
    fields = {name: np.ascontiguousarray(getattr(mixture, name)) for name in names}

    def by_hand() -> int:
        return Path(os.devnull).write_bytes(orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY))

    def check() -> None:
        mixture.save(path := bench.scratch / "saved.json")
        written = json.loads(path.read_text())["covariances"]
        require_close("covariances", abs(written - fields["covariances"]).max(), 0, 1e-14)

    python = partial(mixture.save, os.devnull)
    return Contest(python=python, peers={"orjson": by_hand}, check=check)


def start_up(bench: Bench, case: Case) -> Contest:
    """A whole `score` of few rows. The peer does nothing after its start."""
    table = tables.save_csv(bench.scratch / "table.csv", numbers(Case(20, case.d)))
    return Contest(
        command=("score", model_file(bench, case), table),
        file_peers={"importing NumPy": lambda: None},
    )


def import_package(bench: Bench, case: Case) -> Contest:
    settings = os.environ | {
        "PYTHONPATH": str(bench.programs.parent / "python"),
        "PYTHONPYCACHEPREFIX": str(bench.scratch / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }

    def importing(module: str) -> Work:
        return partial(
            subprocess.check_call, [sys.executable, "-c", f"import {module}"], env=settings
        )

    importing("credent")()
    return Contest(python=importing("credent"), peers={"NumPy alone": importing("numpy")})


def in_library(frame: pl.DataFrame, library: str) -> Any:
    return {"Polars": frame.clone, "pandas": frame.to_pandas, "Arrow": frame.to_arrow}[library]()


def score_frame(library: str) -> Callable[[Bench, Case], Contest]:
    """Beside choosing the columns by name with the frame's own library, and scoring that array."""

    def make(bench: Bench, case: Case) -> Contest:
        import credent

        names = [f"sensor {j}" for j in range(case.d)]
        model = mixtures.overlapping(case.d, 2, SEED) | {"columns": names}
        density = credent.Density.load(mixtures.save(bench.scratch / "model.json", model))
        points = tables.curved(case.d, case.size, SEED)
        frame = in_library(pl.DataFrame(points, names, orient="row"), library)

        def by_hand() -> Array:
            chosen = frame.select(names) if isinstance(frame, pa.Table) else frame[names]
            return density.score_samples(np.asarray(chosen))

        def check() -> None:
            require_close("scores", abs(density.score_samples(frame) - by_hand()).max(), 0, 1e-3)

        python = partial(density.score_samples, frame)
        return Contest(python=python, peers={f"{library} to NumPy first": by_hand}, check=check)

    return make


def score_one_row(library: str, bench: Bench, case: Case) -> Contest:
    return score_frame(library)(bench, Case(1, case.d))


def number_labels(library: str) -> Callable[[Bench, Case], Contest]:
    """What a column of groups, ids or states goes through."""

    def make(bench: Bench, case: Case) -> Contest:
        from credent._tables import distinct

        words = pl.DataFrame({"word": np.random.default_rng(SEED).choice(WORDS, case.size)})
        column, series = in_library(words, library)["word"], words.to_pandas()["word"]

        def check() -> None:
            require_close("places", abs(distinct(column)[1] - series.factorize()[0]).max(), 0, 0)

        peers = {"pandas.factorize": series.factorize}
        return Contest(python=partial(distinct, column), peers=peers, check=check)

    return make


def filter_file(jitter: float) -> Callable[[Bench, Case], Contest]:
    def make(bench: Bench, case: Case) -> Contest:
        random = np.random.default_rng(SEED)
        speeds = random.normal(0, 0.3, (2, case.size)).cumsum(1)
        px, py = speeds.cumsum(1) + random.normal(size=speeds.shape)
        times = (1.7e9 + np.arange(case.size) + random.uniform(0, jitter, case.size)).round(3)
        frame = pl.DataFrame({"t": times, "px": px, "py": py})
        table, head, ours, theirs = (bench.scratch / f"{name}.csv" for name in "abcd")
        frame.write_csv(table)
        frame.head(500).write_csv(head)
        compiled = partial(stream_peers.with_polars_and_numba, table, theirs)
        library = partial(stream_peers.with_pandas_and_filterpy, head, theirs)

        def check() -> None:
            require_close("last position", pl.read_csv(ours)["x"][-1], compiled()[0], 1e-3)

        return Contest(
            command=("filter", stream.SYSTEM, table, "-o", ours),
            file_peers={
                "Polars, Numba": compiled,
                "pandas, FilterPy": Part(library, min(1, 500 / case.size)),
            },
            check=check,
        )

    return make


def table_feature(name: str, make: Callable[[Bench, Case], Contest], **more: Any) -> Feature:
    return Feature(name, make, 100, 50_000, "rows", 5, size_at=cells(250_000), **more)


TEXT_FORMS = {
    "exponents": save_exponents,
    "quoted": save_quoted,
    "text columns": save_with_text,
    "gzip": save_gzip,
}
LIBRARIES = ("pandas", "Polars", "Arrow")

FEATURES = [
    table_feature("read CSV, 3 decimals", read_text(save_short), target=1),
    table_feature("read CSV, all digits", read_text(save_all_digits), target=1),
    *(
        table_feature(f"read CSV, {form}", read_text(save), dimensions=(), target=1)
        for form, save in TEXT_FORMS.items()
    ),
    *(
        table_feature(
            f"read CSV, {form}, by {peer}", read_text(save, peer), dimensions=(), target=1
        )
        for form, save in {"3 decimals": save_short, "all digits": save_all_digits}.items()
        for peer in ("Polars", "pyarrow")
    ),
    Feature("read CSV, wide", read_wide, 100, 1000, "columns", target=1),
    table_feature("read NPY", read_npy, precisions=("float64", "float32")),
    table_feature("write CSV", write_csv),
    Feature("read a model", read_model, 2, 1000, "components", 5, size_at=lambda d: 25_000 // d**2),
    Feature(
        "write a model", write_model, 2, 1000, "components", 5, size_at=lambda d: 25_000 // d**2
    ),
    Feature("start the program", start_up, 1, 50, "components", 5, dimensions=()),
    Feature("import credent", import_package, 1, 1, "imports"),
    *(table_feature(f"score a frame of {each}", score_frame(each)) for each in LIBRARIES),
    *(
        Feature(f"score one row of {each}", partial(score_one_row, each), 1, 1, "rows", 5)
        for each in LIBRARIES
    ),
    *(
        Feature(f"number the labels of {each}", number_labels(each), 100, 100_000, "rows")
        for each in LIBRARIES
    ),
    Feature("filter a file, even times", filter_file(0), 100, 100_000, "rows"),
    Feature("filter a file, uneven times", filter_file(0.1), 100, 100_000, "rows"),
]
