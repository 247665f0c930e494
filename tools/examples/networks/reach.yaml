# What a person at a desk is about to do, from a camera's noisy view of their hand. The numbers are
# invented.
target: intention
step_seconds: 0.1
nodes:
  intention:
    states: [rest, drink, read]
    parents: [previous intention]
    table:
      rest: [0.96, 0.02, 0.02]
      drink: [0.03, 0.96, 0.01]
      read: [0.02, 0.01, 0.97]
  grasp:
    states: [no, yes]
    parents: [intention]
    table: {rest: [0.9, 0.1], otherwise: [0.4, 0.6]}
  to_cup:
    parents: [intention]
    density: {drink: {mean: 0.25, deviation: 0.12}, otherwise: {mean: 0.5, deviation: 0.15}}
  to_book:
    parents: [intention]
    density: {read: {mean: 0.25, deviation: 0.12}, otherwise: {mean: 0.5, deviation: 0.15}}
