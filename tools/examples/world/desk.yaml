# For desk.jsonl: credent world replay desk.jsonl --config desk.yaml
scheme:
  position: {unit: m, range: [-2, 2], quantum: 0.02}
  height: {unit: m, range: [0, 0.5], quantum: 0.005}
  colour: {labels: [red, green, blue, white]}
places:
  desk: {region: {min: [0, 0], max: [1.6, 0.8]}}
concepts:
  Vessel: {attributes: {shape: cylinder}}
  Cup:
    is_a: Vessel
    attributes: {height: {mean: 0.09, deviation: 0.015}, mass: {mean: 0.3, deviation: 0.05}}
  Bottle:
    is_a: Vessel
    attributes: {height: {mean: 0.28, deviation: 0.04}}
  Book:
    attributes: {shape: box, height: {mean: 0.03, deviation: 0.015}}
relations:
  near: {geometry: near, distance: 0.3}
situations:
  spill risk: {subject: Book, when: {relation: near, to: Vessel}}
