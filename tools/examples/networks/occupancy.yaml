# Whether an office is occupied. The data are "Occupancy Detection" (Candanedo and Feldheim,
# doi:10.24432/C5X01N, CC BY 4.0):
#
#   credent train occupancy.yaml datatraining.txt -o trained.yaml
#   credent recognize trained.yaml datatest.txt --observe Temperature
#
# The model was chosen by cross-validation among the training days. The room's climate drifts from
# day to day, so its changes tell more than its levels.
target: Occupancy
nodes:
  Occupancy:
    states: [0, 1]
    parents: [previous Occupancy]
  Light:
    parents: [Occupancy]
    components: 3
  Temperature:
    parents: [Occupancy, previous Temperature]
