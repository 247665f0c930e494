"""A Python keyword is the command's option, with underscores for hyphens."""

import inspect
import re

import pytest

import credent
from credent import _network_options as network_options
from credent import _options as options

NOISE_TERMS = {
    f"{error}_per_{cause}"
    for error in ("position", "heading")
    for cause in ("scan", "metre", "radian")
}

# Each with the keywords that the command lacks, or takes in another form.
CALLS = {
    "fit": (credent.Density, {"progress"}),
    "fit --given x": (credent.ConditionalDensity, {"progress", "known_means"}),
    "distance": (options.DistanceOptions, set()),
    "reduce": (options.ReduceOptions, {"measure_error"}),
    "sample": (options.OptimalSampleOptions, set()),
    "filter": (options.TableOptions, {"innovations", "window_mean", "window_variance"}),
    "map": (options.MapOptions, set()),
    "localize": (options.LocalizerOptions, {"start_covariance", *NOISE_TERMS}),
    "track": (options.TrackTableOptions, set()),
    "world simulate": (options.KitchenSceneOptions, set()),
    "kitchen": (network_options.KitchenOptions, set()),
    "infer": (network_options.InferenceOptions, {"observed"}),
    "recognize": (network_options.RecognizeOptions, set()),
    "train": (network_options.TrainOptions, set()),
}


@pytest.mark.parametrize("command", CALLS)
def test_keywords_are_the_options_of_the_command(program, command):
    call, others = CALLS[command]
    keywords = getattr(call, "__optional_keys__", None) or inspect.signature(call).parameters
    names = re.findall(r"(?m)^  (?:-\w,)?--(?:no-)?([a-z-]+)", program(*command.split(), "--help"))
    missing = {name.rstrip("_") for name in keywords} - {name.replace("-", "_") for name in names}
    assert missing == others


def test_errors_name_the_keyword():
    table = {"t": [1, 1, 1], "x": [2, 3, 4], "class": ["a", "b", "c"]}
    with pytest.raises(ValueError, match="raise max_labels=, or list it in numbers="):
        credent.track(table, max_labels=2)


def test_warnings_name_the_keyword_and_point_at_the_caller():
    with pytest.warns(UserWarning, match="; noise= sets it") as caught:
        credent.track({"t": [1], "x": [2]})
    assert caught[0].filename == __file__


def test_a_quoted_name_stays_as_it_is():
    table = {"t": [1, 1, 1], "x": [2, 3, 4], "a --b": ["a", "b", "c"]}
    with pytest.raises(ValueError, match='"a --b" has more'):
        credent.track(table, labels=["a --b"], max_labels=2)
