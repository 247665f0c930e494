# What a person in the synthetic kitchen intends, from how their hand moves among the objects.
# docs/jobs/world.md shows how `credent train` makes intentions.yaml from this.
name: kitchen intentions (synthetic)
target: intention
step_seconds: 0.2
nodes:
  intention:
    states: [unknown, drink, eat, pour, water]
    parents: [previous intention]
    actions:
      drink: [take(cup)]
      eat: [take(bread)]
      pour: [take(kettle)]
      water: [take(can)]
  take:
    fragment: take
    for: {object: [cup, bread, kettle, can]}
    bind: {cause: intention}
fragments:
  take:
    active:
      states: [no, yes]
      parents: [cause]
      action: {inactive: [0.99, 0.01], active: [0.02, 0.98]}
      fixed: true
    motion:
      columns: [distance, closing_speed]
      parents: [active]
      components: 4
    held:
      states: [no, yes]
      parents: [active]
