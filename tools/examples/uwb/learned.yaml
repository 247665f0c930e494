# A small robot with wheel odometry that measures its range to four ultra-wideband anchors.
# convert_uwb.py makes the tables and anchors.csv. The range error is learned:
#   credent fit errors.csv --given distance -o error.json
states: [x, y, heading]
angles: [heading]
controls: [speed, turn]
# Of a grid of values, these give the mixture filter its least RMSE on the first half.
parameters: {slip: 0.005, wander: 0.0125}
landmarks: {anchor: anchors.csv}
define:
  course: heading + turn * dt / 2
  distance: hypot(anchor.x - x, anchor.y - y)
prior: {mean: [1.65, 2.22, pi], deviation: 0.1}
transition:
  equations:
    x: x + speed * dt * cos(course)
    y: y + speed * dt * sin(course)
    heading: heading + turn * dt
  noise: {variance: [slip^2 * dt, slip^2 * dt, wander^2 * dt]}
sensors:
  radio:
    equations: {range: distance}
    noise: {model: error.json}
