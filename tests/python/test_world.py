import copy
import gzip
import json
import math
import pickle
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import credent
from credent.world import Belief, Concepts, World, assess, read_ontology, simulate_kitchen
from helpers import EXAMPLES, assert_close

KINDS = {
    "vessel": {"attributes": {"hollow": True}},
    "cup": {"is_a": "vessel", "attributes": {"height": {"mean": 0.1, "deviation": 0.01}}},
    "pot": {
        "is_a": "vessel",
        "attributes": {"height": {"mean": 0.3, "deviation": 0.02}, "mass": 2.0},
    },
}


def at(x: float, y: float, **more: object) -> dict[str, object]:
    return {"position": Belief.gaussian([x, y], 1e-4), **more}


def two_things(steps: int = 20) -> list[dict[str, Any]]:
    noise = np.random.default_rng(0).normal(0, 0.01, (steps, 2, 2))
    return [
        {
            "time": step / 10,
            "attributes": {
                "position": {"mean": (noise[step, k] + k).tolist(), "variance": 1e-4},
                "colour": colour,
            },
        }
        for step in range(steps)
        for k, colour in enumerate(["red", "blue"])
    ]


def test_beliefs_come_from_arrays_mixtures_and_points(truth: credent.Mixture) -> None:
    points = credent.Points(np.array([[0.0], [2.0]], np.float32), np.array([1, 3]))
    beliefs = [Belief(), Belief("red"), Belief(np.array([1, 2])), Belief(truth), Belief(points)]
    kinds = ["blank", "categorical", "gaussian", "mixture", "particles"]
    assert [belief.kind for belief in beliefs] == kinds
    assert_close(beliefs[3].density().covariances, truth.covariances)
    assert_close(beliefs[4].mean, [1.5])
    joint = Belief({"joint": {"cup": {"probability": 1, "value": beliefs[2]}}})
    assert joint.cases == {"cup": beliefs[2]}
    for belief in [*beliefs, joint]:
        assert pickle.loads(pickle.dumps(belief)) in {belief}
        assert belief.kind in repr(belief)


def test_records_are_written_as_the_json_module_writes_them() -> None:
    text = 'a "\\\n\x00é😀'
    plain = {text: [None, True, -(2**63), 0.1, 1e-320, 1e300, (text, {})]}
    arrays = [np.arange(6.0).reshape(2, 3).T, np.float32(0.1), np.int8(3), np.array([True])]
    for value in plain, arrays:
        expected = json.loads(json.dumps(value, default=lambda each: each.tolist()))
        assert json.loads(credent._core.plain_json(value) or "") == expected
    endless: list[object] = []
    endless.append(endless)
    for other in {1: 2}, [np.nan], 2**63, "\ud800", {3}, endless:
        assert credent._core.plain_json(other) is None


def test_belief_operations_match_closed_forms() -> None:
    prior = Belief.gaussian(0, 1)
    other = Belief.gaussian(1, 4)
    assert_close([prior.fuse(other).mean[0], prior.fuse(other).covariance[0, 0]], [0.2, 0.8])
    assert_close(prior.merge(Belief.gaussian(1, 1)).covariance, [[1]])
    assert_close(prior.aged(2, {"process_noise": 0.5}).covariance, [[2]])
    assert_close(prior.log_overlap(other), -0.1 - math.log(10 * math.pi) / 2)
    assert_close(prior.log_likelihood_ratio(other), prior.log_overlap(other) + math.log(200))
    assert_close(prior.between(upper=0), 0.5)
    assert_close(Belief.blend([prior, other], [1, 3]).mean, [0.75])
    assert prior.distance(other) == pytest.approx(0.4431471806)
    assert prior.distance(other, "l2") == pytest.approx(0.3813776197)
    assert Belief({"red": 0.4, "blue": 0.6}).fuse("red").likeliest == "red"
    known = Belief.gaussian(0.02, 0.05**2).assess({"range": (0, 0.8), "quantum": 0.05})
    assert known.bestimmtheit == pytest.approx(0.6702, abs=1e-4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Belief(math.nan), "Out of range float"),
        (lambda: Belief(object()), "cannot be given"),
        (lambda: Belief({(1, 2): 1}), "keys must be"),
        (lambda: Belief.gaussian([0, 0], -np.eye(2)), "variance -1"),
        (lambda: Belief("red").fuse(3), "but this attribute has labels"),
        (lambda: Belief(1).distance(2, "cosine"), "kl"),
        (lambda: Belief(1, {"quanta": 1}), 'unknown key "quanta"'),
        (lambda: World({"no_such_key": 1}), "no_such_key"),
        (lambda: World("absent.yaml"), "absent.yaml"),
        (lambda: World().observe(0, [1, 2]), "must map names to values"),
        (lambda: World().scene(colour="red"), "colour"),
        (lambda: Concepts(KINDS).match({}, metod="distance"), "metod"),
    ],
)
def test_bad_input_is_a_value_error(call: Callable[[], object], words: str) -> None:
    with pytest.raises(ValueError, match=words):
        call()


def test_assessing_things_ranks_what_is_missing() -> None:
    task = {"attributes": {"colour": 3, "mass": {"weight": 1, "minimum": 0.5}}}
    found = assess([{"colour": "red"}, {"mass": Belief.gaussian(1, 1e-8)}], task)
    assert found.bestimmtheit == pytest.approx(0.5)
    assert not found.sufficient
    assert [request[:2] for request in found.next] == [(0, "mass"), (1, "colour")]
    assert found.representatives[0]["attributes"]["mass"]["observed"] is False


def test_concepts_match_infer_and_survive_saving(tmp_path: Path) -> None:
    concepts = Concepts(KINDS)
    concepts.add("mug", {"height": Belief.gaussian(0.15, 1e-4)}, is_a="cup")
    concepts.save(tmp_path / "kinds.yaml")
    for base in concepts, copy.deepcopy(concepts), Concepts(tmp_path / "kinds.yaml"):
        assert list(base) == ["vessel", "cup", "pot", "mug"]
        assert base.ancestors("mug") == ["cup", "vessel"]
        assert base.is_a("mug", "vessel")
        assert base.describe("mug")["attributes"]["hollow"] == Belief(True)
        assert base.match({"height": 0.29})[:2] == ("matched", "pot")
        assert base.match({"height": 5, "hollow": False}).outcome == "unknown"
        assert base.probability({"height": 0.29}, "vessel") > 0.9
        assert base.infer({"height": 0.29})["mass"].mean[0] == pytest.approx(2)
        assert base.distance({"height": 0.1}, "cup") < base.distance({"height": 0.1}, "pot")
    concepts.load({"tray": {}}, module="trays")
    assert "tray" in concepts
    concepts.unload("trays")
    assert len(concepts) == 4


def test_concepts_learn_one_new_kind_after_another() -> None:
    concepts = Concepts(KINDS)
    for height in 1.0, 2.0:
        things = [{"height": height + k / 200, "hollow": False} for k in range(8)]
        (learned,) = concepts.learn(things)
        assert learned.members == list(range(8))
        assert concepts.match(things[3]).concept == learned.id
    assert len(concepts) == 5


def test_reads_an_ontology(tmp_path: Path) -> None:
    path = tmp_path / "kinds.ttl"
    path.write_text(
        "@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix : <urn:kinds#> .\n"
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        ":Vessel a owl:Class . :Cup a owl:Class ; rdfs:subClassOf :Vessel .\n"
    )
    found = read_ontology(path)
    assert (found.syntax, found.classes, found.subclass_edges) == ("Turtle", 2, 1)
    assert Concepts(path).ancestors("Cup") == ["urn:kinds#Vessel"]


def test_a_file_and_records_give_the_scene_of_the_command(
    tmp_path: Path, program: Callable[..., str]
) -> None:
    log = tmp_path / "log.jsonl.gz"
    log.write_bytes(gzip.compress("".join(json.dumps(r) + "\r\n" for r in two_things()).encode()))
    from_file, from_records = World(), World()
    assert from_file.replay(log, events=True) == from_records.replay(two_things(), events=True)
    expected = json.loads(program("world", "replay", log, "--json"))["scene"]
    assert from_file.snapshot() == from_records.snapshot() == expected

    assert [one.attributes["colour"].likeliest for one in from_file] == ["red", "blue"]
    for one, fields in zip(from_file, expected["representatives"], strict=True):
        for name in "attributes", "inferred":
            fields[name] = {key: Belief(value) for key, value in fields[name].items()}
        assert one._asdict() == {"parts": [], "assembly": None, **fields}


def test_a_bad_record_changes_nothing(tmp_path: Path) -> None:
    world = World()
    world.replay(two_things())
    before = pickle.dumps(world)
    with pytest.raises(ValueError, match="colour"):
        world.observe(3, at(0, 0, colour={"red": -1}))
    log = tmp_path / "bad.jsonl"
    log.write_bytes(b"\n{\n\xff\n")
    for source in log, log.read_bytes().splitlines():
        with pytest.warns(UserWarning, match=r"line 2: .* \(and 1 more\)"):
            assert [line for line, _ in world.replay(source).problems] == [2, 3]
    assert pickle.dumps(world) == before
    with pytest.raises(ValueError, match=r"bad\.jsonl:2"):
        World.load(log)


def test_copies_go_on_as_the_original_does(tmp_path: Path) -> None:
    records = two_things()
    world = World({"concepts": KINDS})
    world.replay(records[:15])
    world.save(tmp_path / "state.jsonl")
    copies = [pickle.loads(pickle.dumps(world)), copy.copy(world)]
    copies.append(World.load(tmp_path / "state.jsonl"))
    expected = world.replay(records[15:], events=True)
    for other in copies:
        assert other.replay(records[15:], events=True) == expected
        assert other.snapshot() == world.snapshot()


def test_queries_labels_relations_and_assessment() -> None:
    world = World({"concepts": KINDS})
    for step in range(5):
        named = {"attributes": at(2, 0, height=0.3), "entity": "stove pot"}
        cup, pot = world.scan(step, [at(0, 0, height=np.float32(0.1)), named]).ids
    assert len(world) == 2
    assert (world[cup].type, world["stove pot"].id) == ("cup", pot)
    assert "mass" in world[pot].inferred
    assert 99 not in world
    np.testing.assert_allclose(world[pot].position, [2, 0], atol=1e-6)

    def ids(**query: Any) -> list[int]:
        return [one.id for one in world.scene(**query).representatives]

    world.label(cup, "Anna's ☕")
    world.relate(cup, "beside", "stove pot", 0.9)
    assert ids(label="Anna's ☕") == ids(relation="beside", object=pot) == [cup]
    assert ids(type="pot") == ids(region={"centre": np.array([2, 0]), "radius": 1}) == [pot]
    assert world.scene(type="vessel", limit=1).total == 2
    assert [one["subject"] for one in world.relations(object="stove pot")] == [cup]
    assert world.find(cup, time=2.5).observations < world[cup].observations

    found = world.assess({"attributes": {"height": 1, "colour": {"minimum": 0.5}}}, type="cup")
    assert found.next[0][:2] == (cup, "colour")
    world.add_concepts({"tray": {"attributes": {"height": 0.02}}})
    assert "tray" in json.dumps(world.concepts)
    world.set_context("night")
    assert world.status["context"] == "night"
    world.relate(cup, "part_of", pot)
    assert world[pot].parts == [cup]
    assert world[pot].assembly["centre"][0] == pytest.approx(1, abs=0.1)


def test_looking_and_seeing_nothing_deletes() -> None:
    world = World()
    world.replay(two_things())
    view = {"min": [-0.5, -0.5], "max": [0.5, 0.5]}
    events = [event for k in range(20) for event in world.scan(2 + k / 10, view=view).events]
    assert (events[-1]["event"], events[-1]["cause"]) == ("deleted", "missed")
    assert [one.attributes["colour"].likeliest for one in world] == ["blue"]
    world.advance(1e7)
    assert world.status["time"] == 1e7


def test_follows_the_kitchen_and_exports_its_features(tmp_path: Path) -> None:
    frames = list(simulate_kitchen("intentions", seconds=5, seed=2))
    log = tmp_path / "log.jsonl"
    log.write_text("".join(f"{record}\n" for frame in frames for record in frame.records))
    folder = EXAMPLES / "world"
    world = World(folder / "kitchen.yaml", intentions=folder / "intentions-untrained.yaml")
    assert world.replay(log, features=tmp_path / "features.csv").rejected == 0
    types = [one.type for one in world]
    assert types.count("person") == 1
    assert set(types) <= {None, *(one["type"] for one in frames[0].things)}
    header, *rows = (tmp_path / "features.csv").read_text().splitlines()
    assert header.startswith("time,sequence")
    assert len(rows) > 10
    with pytest.raises(ValueError, match="features need a network"):
        World().replay(log, features=tmp_path / "none.csv")
    with pytest.raises(ValueError, match="breakfast"):
        simulate_kitchen("dinner")


def test_threads_may_share_a_world() -> None:
    world = World()

    def work(x: int) -> None:
        for _ in range(100):
            world.observe(1, at(x, 0), entity=str(x))
            world.scene()

    threads = [threading.Thread(target=work, args=(x,)) for x in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [one.observations for one in world] == [100] * 4


def test_every_name_is_documented() -> None:
    for name in credent.world.__all__:
        assert getattr(credent.world, name).__doc__
