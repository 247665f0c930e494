"""The world model: a lasting picture of the surroundings from a robot's detections.

>>> world = credent.World()
>>> world.observe(12.5, {"position": [1.0, 2.0], "colour": {"red": 0.9, "blue": 0.1}})
>>> world.scene().representatives
"""

from credent._world import Changes, Replay, Representative, Scene, World
from credent._world_beliefs import Assessment, Belief, Certainty, Request, assess
from credent._world_concepts import Concepts, LearnedConcept, Match, Ontology, read_ontology
from credent._world_kitchen import Frame, simulate_kitchen

__all__ = [
    "Assessment",
    "Belief",
    "Certainty",
    "Changes",
    "Concepts",
    "Frame",
    "LearnedConcept",
    "Match",
    "Ontology",
    "Replay",
    "Representative",
    "Request",
    "Scene",
    "World",
    "assess",
    "read_ontology",
    "simulate_kitchen",
]
