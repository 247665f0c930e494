# The configuration for the synthetic kitchen of `credent world simulate`:
#
#   credent world simulate --scene breakfast | credent world replay - --config kitchen.yaml

concepts: [kitchen-concepts.yaml]
learning: false

scheme:
  position: {unit: m, quantum: 0.02}
  size: {unit: m, range: [0, 2], quantum: 0.01}
  colour: {labels: [red, green, blue, yellow, white, grey, brown, beige], error_rate: 0.1}
  type: {error_rate: 0.1}
  face: {labels: [sun, moon, star], error_rate: 0.1}
  moisture: {range: [0, 1], quantum: 0.05, process_noise: 0.0001}

sensors:
  # Less than in plain view, since a hand that covers a thing is not among a frame's shadows.
  default: {detection_probability: 0.6}

motion:
  - {type: hand, mobile: true, speed: 0.4, acceleration: 0.7, horizon: 1}
  - {type: person, mobile: true, speed: 0.6, acceleration: 0.5}
  - {type: furniture, start_rate: 0}
  - {speed: 0.3, acceleration: 0.7, start_rate: 0.1, horizon: 1}

existence: {moving_half_life: 5}
aging:
  - {type: hand, half_life: 5}
  - {type: person, half_life: 5}

tasks:
  default:
    attributes: {position: 1, size: 1, colour: 1}
  memory:
    attributes: {face: {minimum: 0.7}}
  water:
    attributes:
      position: {weight: 3, minimum: 0.9}
      moisture: {minimum: 0.6}
    threshold: 0.7

relations:
  on: {network: space, geometry: on, object: furniture, distance: 0.04, unique: true}
  beside: {network: space, geometry: near, subject: person, object: furniture, distance: 0.6}
  over: {network: space, geometry: above, subject: can, object: plant, distance: 0.15}
  part_of: {network: body, geometry: near, subject: hand, object: person, distance: 0.8}
  holds: {network: handling, geometry: near, subject: hand, object: item, distance: 0.02}

situations:
  table_bare:
    subject: table
    when: {not: {relation: on, from: item}}
    delay: 2
    linger: 1
    next: table_laid
  table_laid:
    subject: table
    when:
      - {relation: on, from: dish, at_least: 2}
      - {relation: on, from: food}
    delay: 1
    linger: 8  # a cup that is lifted to drink does not end it
    next: {breakfast: 3, table_bare: 1}
  breakfast:
    subject: table
    when:
      - {during: table_laid}
      - relation: beside
        from:
          relation: part_of
          from:
            - {attribute: position, index: 2, above: 1.3}
            - {relation: holds, to: {any: [food, cup]}}
    delay: 0.5
    linger: 8
    next: table_bare
  plant_dry:
    subject: plant
    when: {attribute: moisture, below: 0.25}
    delay: 0.5
    next: watering
  watering:
    subject: plant
    when: {relation: over, from: {relation: holds, from: hand}}
    delay: 0.5
    linger: 0.5
    next: plant_watered
  plant_watered:
    subject: plant
    when: [{after: watering}, {attribute: moisture, above: 0.5}]
    next: plant_dry

intentions:
  range: 2
  features:
    distance: {from: hand, to: first}
    closing_speed: {from: hand, to: first}
    held: {within: 0.12}
