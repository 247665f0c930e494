# kitagawa.yaml with both laws learned. From tables with the columns x,next and x,y:
#   credent fit steps.csv --given x -o growth.json
#   credent fit readings.csv --given x -o sine.json
# The readings should cover ±14, because one step takes a state that far.
states: [x]
parameters: {start: 0, spread: 0.5}
prior: {mean: start, deviation: spread}
transition: {model: growth.json}
sensors:
  sine: {model: sine.json}
