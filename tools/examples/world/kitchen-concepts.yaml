# What the robot of the synthetic kitchen knows beforehand. Sizes are in metres. The yellow toy of the
# breakfast table is missing on purpose.
module: kitchen
concepts:
  furniture:
  table:
    is_a: furniture
    attributes: {size: {mean: [1.6, 0.9, 0.75], deviation: 0.1}}
  chest:
    is_a: furniture
    attributes: {size: {mean: [0.8, 0.48, 1], deviation: 0.1}}
  person:
    attributes: {size: {mean: [0.45, 0.3, 1.72], deviation: [0.06, 0.06, 0.12]}}
  hand:
    attributes: {size: {mean: [0.09, 0.16, 0.04], deviation: 0.012}}
  item:
  dish: {is_a: item}
  cup:
    is_a: dish
    attributes: {size: {mean: [0.08, 0.08, 0.1], deviation: 0.01}}
  plate:
    is_a: dish
    attributes: {size: {mean: [0.22, 0.22, 0.025], deviation: [0.02, 0.02, 0.008]}}
  food: {is_a: item}
  bread:
    is_a: food
    attributes:
      size: {mean: [0.13, 0.09, 0.06], deviation: 0.012}
      colour: {brown: 0.5, beige: 0.45}
  cucumber:
    is_a: food
    attributes:
      size: {mean: [0.25, 0.045, 0.045], deviation: [0.03, 0.008, 0.008]}
      colour: {green: 0.95}
  kettle:
    is_a: item
    attributes: {size: {mean: [0.16, 0.16, 0.24], deviation: 0.02}}
  can:
    is_a: item
    label: watering can
    attributes: {size: {mean: [0.26, 0.12, 0.18], deviation: 0.02}}
  card:
    is_a: item
    attributes: {size: {mean: [0.06, 0.09, 0.01], deviation: 0.008}}
  plant:
    is_a: item
    attributes:
      size: {mean: [0.2, 0.2, 0.36], deviation: 0.04}
      colour: {green: 0.95}
