# Things of a kitchen, in metres and kilograms. The numbers are made up.
format: credent-concepts
version: 1
include: shapes.yaml
concepts:
  vessel:
    traits: [holds liquids]
    aging: {half_life: 3600}
  cup:
    is_a: {is_a: vessel, geometry: cylinder}
    attributes:
      handle: {"true": 0.9, "false": 0.1}
      radius: {mean: 0.04, deviation: 0.006}
    aging: {context: table, half_life: 600}
  tea cup:
    is_a: cup
    prior: 2
    attributes:
      height: {mean: 0.06, deviation: 0.008}
      mass: {mean: 0.15, deviation: 0.03}
  mug:
    is_a: cup
    attributes:
      height: {mean: 0.1, deviation: 0.01}
      mass: {mean: 0.3, deviation: 0.05}
  Alex's mug:
    kind: individual
    is_a: mug
    prior: 0.2
    attributes:
      colour: red
      height: {mean: 0.105, deviation: 0.001}
  kettle:
    is_a: {is_a: vessel, geometry: cylinder}
    attributes:
      handle: true
      radius: {mean: 0.08, deviation: 0.01}
      height: {mean: 0.24, deviation: 0.02}
      mass: {mean: 1.0, deviation: 0.2}
  food:
    traits: [edible]
    aging: {half_life: 1800}
  cucumber:
    is_a: {is_a: food, geometry: cylinder}
    attributes:
      colour: {green: 0.9}
      handle: false
      radius: {mean: 0.02, deviation: 0.004}
      height: {weights: [1, 2], means: [0.12, 0.3], covariances: [0.0004, 0.0016]}
  apple:
    is_a: {is_a: food, geometry: ball}
    attributes:
      colour: {red: 0.5, green: 0.3, yellow: 0.15}
      handle: false
      radius: {mean: 0.038, deviation: 0.005}
      height: {mean: 0.072, deviation: 0.008}
