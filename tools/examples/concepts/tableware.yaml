# A side file: it attaches distributions to the classes of an ontology.
format: credent-concepts
version: 1
ontology: tableware.ttl
concepts:
  Plate:
    attributes: {height: {mean: 0.022, deviation: 0.005}}
  DinnerPlate:
    attributes: {radius: {mean: 0.135, deviation: 0.01}}
  Saucer:
    attributes: {radius: {mean: 0.07, deviation: 0.007}}
