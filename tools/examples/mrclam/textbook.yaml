# The usual model of a robot with odometry and a range-bearing sensor, for the tables of
# convert_mrclam.py. The summary's warnings show what it lacks, and system.yaml adds that.
states: [x, y, heading]
angles: [heading, bearing]
controls: [v, w]
parameters: {x0: 0, y0: 0, heading0: 0}
landmarks: {barcode: landmarks.csv}
define: {course: heading + w * dt / 2}
prior: {mean: [x0, y0, heading0], deviation: 0.01}
transition:
  equations:
    x: x + v * dt * cos(course)
    y: y + v * dt * sin(course)
    heading: heading + w * dt
  noise: {variance: [0.02^2 * dt, 0.02^2 * dt, 0.04^2 * dt]}
sensors:
  camera:
    equations:
      range: hypot(barcode.x - x, barcode.y - y)
      bearing: atan2(barcode.y - y, barcode.x - x) - heading
    noise: {deviation: [0.2, 0.03]}
