# A robot of the UTIAS MRCLAM data set, which is told how fast to drive and sees barcodes on posts.
# convert_mrclam.py makes the tables and landmarks.csv. One file serves every robot: the filter
# finds out how each one's wheels and camera differ.
# The gains scale what is commanded or measured; veer is turning per metre, from unequal wheels.
states: [x, y, heading, speed, turn, speed_gain, turn_gain, veer, depth_gain]
angles: [heading, bearing]
controls: [v, w]
parameters:
  x0: 0             # the starting pose: --set x0=...,y0=...,heading0=...
  y0: 0
  heading0: 0
  lag: 0.25         # seconds that the wheels take to follow a command
  slip: 0.09        # metres of progress lost per radian of turning
  # Deviations after one second, in metres and radians.
  drift: 0.012
  wander: 0.02
  skid: 0.12        # for each rad/s of turning
  jerk: 0.2         # for each rad/s that the wheels are behind the command
  wear: 0.002       # of the gains and the veer
landmarks:
  barcode: landmarks.csv
define:
  follow: 1 - exp(-dt / lag)
  forward: speed_gain * (v * dt + (speed - v) * lag * follow) - slip * abs(turn) * dt
  rotation: turn_gain * (w * dt + (turn - w) * lag * follow) + veer * forward
  course: heading + rotation / 2
  depth: (barcode.x - x) * cos(heading) + (barcode.y - y) * sin(heading)
  # A post behind the camera can only be a misread barcode.
  doubt: if(depth > 0, 1, 1000)
prior:
  mean: [x0, y0, heading0, 0, 0, 1, 0.95, 0, 1.02]
  deviation: [0.01, 0.01, 0.01, 0.01, 0.01, 0.05, 0.05, 0.1, 0.03]
transition:
  equations:
    x: x + forward * cos(course)
    y: y + forward * sin(course)
    heading: heading + rotation
    speed: speed + (v - speed) * follow
    turn: turn + (w - turn) * follow
  noise:
    variance:
      x: drift^2 * dt
      y: drift^2 * dt
      heading: (wander^2 + (skid * turn)^2 + (jerk * (w - turn))^2) * dt
      speed: 0
      turn: 0
      speed_gain: wear^2 * dt
      turn_gain: wear^2 * dt
      veer: wear^2 * dt
      depth_gain: 0
sensors:
  camera:
    # The range comes from a barcode's height in the image, so it is depth along the camera's axis.
    equations:
      range: depth_gain * depth + 0.04
      bearing: atan2(barcode.y - y, barcode.x - x) - heading
    noise: {deviation: [doubt * (0.01 + 0.012 * abs(depth)), doubt * 0.02]}
