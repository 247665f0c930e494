# A module of geometry, on which kitchen.yaml builds.
format: credent-concepts
version: 1
concepts:
  solid:
  cylinder:
    is_a: {geometry: solid}
    attributes: {shape: {cylinder: 0.95}}
    traits: [stands on its base]
  ball:
    is_a: {geometry: solid}
    attributes: {shape: {ball: 0.95}}
    traits: [rolls]
