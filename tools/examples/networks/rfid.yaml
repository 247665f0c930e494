# What an older person is doing, from a batteryless sensor on the chest. The data are "Activity
# recognition with healthy older people using a batteryless wearable sensor" (Torres, Visvanathan,
# Ranasinghe and others, doi:10.24432/C5GG6B, CC BY 4.0). Their files have no header:
#
#   names=time,frontal,vertical,lateral,antenna,rssi,phase,frequency,activity
#   credent train rfid.yaml TRIAL... --names $names -o trained.yaml
#   credent recognize trained.yaml TRIAL... --names $names --observe acceleration,antenna
#
# The arcs and components were chosen by cross-validation among the training trials.
target: activity
nodes:
  activity:
    states: [1, 2, 3, 4]  # sitting on the bed, sitting on the chair, lying, walking
    parents: [previous activity]
  acceleration:  # walking shows in how it changes
    columns: [frontal, vertical, lateral]
    parents: [activity, previous acceleration]
    components: 3
  antenna:
    states: [1, 2, 3, 4]
    parents: [activity]
  rssi:  # depends on which antenna hears the sensor, and on how that is tilted
    parents: [activity, antenna, acceleration]
