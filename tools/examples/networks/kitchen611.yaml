# The kitchen of Krauthausen's example 7.1, made by "credent kitchen".
# Its numbers are invented, so whatever is drawn from it is synthetic.
name: synthetic kitchen
target: intention
step_seconds: 0.1

sets:
  objects: [plate_1, pot_1, bowl_1, cup_1, ladle_1, knife_1, sponge_1, kettle_1, bottle_1,
    pan_1, towel_1, apple_1, tray_1, whisk_1, broom_1, plate_2, pot_2, bowl_2, cup_2,
    ladle_2, knife_2, sponge_2, kettle_2, bottle_2, pan_2, towel_2, apple_2, tray_2,
    whisk_2, broom_2, plate_3, pot_3]
  movable: [plate_1, pot_1, bowl_1, cup_1, ladle_1, knife_1, sponge_1, kettle_1, bottle_1,
    pan_1, towel_1, apple_1, tray_1, whisk_1, broom_1, plate_2, pot_2, bowl_2, cup_2,
    ladle_2, knife_2, sponge_2, kettle_2, bottle_2, pan_2, towel_2, apple_2, tray_2,
    whisk_2, broom_2, plate_3, pot_3]
  places: [table, counter, dishwasher]

nodes:
  situation:
    states: [meal, cooking, tidying, break]
    parents: [previous situation]
    table:
      meal: {meal: 0.99, otherwise: 0.01}
      cooking: {cooking: 0.99, otherwise: 0.01}
      tidying: {tidying: 0.99, otherwise: 0.01}
      break: {break: 0.99, otherwise: 0.01}
  intention:
    states: [lay_table, boil_pasta, load_dishwasher, make_coffee, serve_food, chop_onions,
    wash_dishes, make_tea, pour_drinks, fry_eggs, dry_dishes, have_snack, clear_table,
    bake_cake, sweep_floor]
    parents: [situation, previous intention]
    initial:
      meal: {lay_table: 0.2495, serve_food: 0.2495, pour_drinks: 0.2495, clear_table: 0.2495, otherwise: 0.002}
      cooking: {boil_pasta: 0.2495, chop_onions: 0.2495, fry_eggs: 0.2495, bake_cake: 0.2495, otherwise: 0.002}
      tidying: {load_dishwasher: 0.2495, wash_dishes: 0.2495, dry_dishes: 0.2495, sweep_floor: 0.2495, otherwise: 0.002}
      break: {make_coffee: 0.332667, make_tea: 0.332667, have_snack: 0.332667, otherwise: 0.002}
    table:
      meal:
        lay_table: {lay_table: 0.962, serve_food: 0.012, pour_drinks: 0.012, clear_table: 0.012, otherwise: 0.002}
        serve_food: {lay_table: 0.012, serve_food: 0.962, pour_drinks: 0.012, clear_table: 0.012, otherwise: 0.002}
        pour_drinks: {lay_table: 0.012, serve_food: 0.012, pour_drinks: 0.962, clear_table: 0.012, otherwise: 0.002}
        clear_table: {lay_table: 0.012, serve_food: 0.012, pour_drinks: 0.012, clear_table: 0.962, otherwise: 0.002}
        otherwise: {lay_table: 0.2495, serve_food: 0.2495, pour_drinks: 0.2495, clear_table: 0.2495, otherwise: 0.002}
      cooking:
        boil_pasta: {boil_pasta: 0.962, chop_onions: 0.012, fry_eggs: 0.012, bake_cake: 0.012, otherwise: 0.002}
        chop_onions: {boil_pasta: 0.012, chop_onions: 0.962, fry_eggs: 0.012, bake_cake: 0.012, otherwise: 0.002}
        fry_eggs: {boil_pasta: 0.012, chop_onions: 0.012, fry_eggs: 0.962, bake_cake: 0.012, otherwise: 0.002}
        bake_cake: {boil_pasta: 0.012, chop_onions: 0.012, fry_eggs: 0.012, bake_cake: 0.962, otherwise: 0.002}
        otherwise: {boil_pasta: 0.2495, chop_onions: 0.2495, fry_eggs: 0.2495, bake_cake: 0.2495, otherwise: 0.002}
      tidying:
        load_dishwasher: {load_dishwasher: 0.962, wash_dishes: 0.012, dry_dishes: 0.012, sweep_floor: 0.012, otherwise: 0.002}
        wash_dishes: {load_dishwasher: 0.012, wash_dishes: 0.962, dry_dishes: 0.012, sweep_floor: 0.012, otherwise: 0.002}
        dry_dishes: {load_dishwasher: 0.012, wash_dishes: 0.012, dry_dishes: 0.962, sweep_floor: 0.012, otherwise: 0.002}
        sweep_floor: {load_dishwasher: 0.012, wash_dishes: 0.012, dry_dishes: 0.012, sweep_floor: 0.962, otherwise: 0.002}
        otherwise: {load_dishwasher: 0.2495, wash_dishes: 0.2495, dry_dishes: 0.2495, sweep_floor: 0.2495, otherwise: 0.002}
      break:
        make_coffee: {make_coffee: 0.966, make_tea: 0.016, have_snack: 0.016, otherwise: 0.002}
        make_tea: {make_coffee: 0.016, make_tea: 0.966, have_snack: 0.016, otherwise: 0.002}
        have_snack: {make_coffee: 0.016, make_tea: 0.016, have_snack: 0.966, otherwise: 0.002}
        otherwise: {make_coffee: 0.332667, make_tea: 0.332667, have_snack: 0.332667, otherwise: 0.002}
  combination:
    states: [none, take(plate_1), take(pot_1), take(bowl_1), take(cup_1), take(ladle_1),
      take(knife_1), take(sponge_1), take(kettle_1), take(bottle_1), take(pan_1),
      take(towel_1), take(apple_1), take(tray_1), take(whisk_1), take(broom_1),
      take(plate_2), take(pot_2), take(bowl_2), take(cup_2), take(ladle_2),
      take(knife_2), take(sponge_2), take(kettle_2), take(bottle_2), take(pan_2),
      take(towel_2), take(apple_2), take(tray_2), take(whisk_2), take(broom_2),
      take(plate_3), take(pot_3), bring(plate_1/table), bring(plate_1/counter),
      bring(plate_1/dishwasher), bring(pot_1/table), bring(pot_1/counter),
      bring(pot_1/dishwasher), bring(bowl_1/table), bring(bowl_1/counter),
      bring(bowl_1/dishwasher), bring(cup_1/table), bring(cup_1/counter),
      bring(cup_1/dishwasher), bring(ladle_1/table), bring(ladle_1/counter),
      bring(ladle_1/dishwasher), bring(knife_1/table), bring(knife_1/counter),
      bring(knife_1/dishwasher), bring(sponge_1/table), bring(sponge_1/counter),
      bring(sponge_1/dishwasher), bring(kettle_1/table), bring(kettle_1/counter),
      bring(kettle_1/dishwasher), bring(bottle_1/table), bring(bottle_1/counter),
      bring(bottle_1/dishwasher), bring(pan_1/table), bring(pan_1/counter),
      bring(pan_1/dishwasher), bring(towel_1/table), bring(towel_1/counter),
      bring(towel_1/dishwasher), bring(apple_1/table), bring(apple_1/counter),
      bring(apple_1/dishwasher), bring(tray_1/table), bring(tray_1/counter),
      bring(tray_1/dishwasher), bring(whisk_1/table), bring(whisk_1/counter),
      bring(whisk_1/dishwasher), bring(broom_1/table), bring(broom_1/counter),
      bring(broom_1/dishwasher), bring(plate_2/table), bring(plate_2/counter),
      bring(plate_2/dishwasher), bring(pot_2/table), bring(pot_2/counter),
      bring(pot_2/dishwasher), bring(bowl_2/table), bring(bowl_2/counter),
      bring(bowl_2/dishwasher), bring(cup_2/table), bring(cup_2/counter),
      bring(cup_2/dishwasher), bring(ladle_2/table), bring(ladle_2/counter),
      bring(ladle_2/dishwasher), bring(knife_2/table), bring(knife_2/counter),
      bring(knife_2/dishwasher), bring(sponge_2/table), bring(sponge_2/counter),
      bring(sponge_2/dishwasher), bring(kettle_2/table), bring(kettle_2/counter),
      bring(kettle_2/dishwasher), bring(bottle_2/table), bring(bottle_2/counter),
      bring(bottle_2/dishwasher), bring(pan_2/table), bring(pan_2/counter),
      bring(pan_2/dishwasher), bring(towel_2/table), bring(towel_2/counter),
      bring(towel_2/dishwasher), bring(apple_2/table), bring(apple_2/counter),
      bring(apple_2/dishwasher), bring(tray_2/table), bring(tray_2/counter),
      bring(tray_2/dishwasher), bring(whisk_2/table), bring(whisk_2/counter),
      bring(whisk_2/dishwasher), bring(broom_2/table), bring(broom_2/counter),
      bring(broom_2/dishwasher), bring(plate_3/table), bring(plate_3/counter),
      bring(plate_3/dishwasher), bring(pot_3/table), bring(pot_3/counter),
      bring(pot_3/dishwasher)]
    parents: [intention]
    table:
      lay_table: {"take(plate_*": 0.35, "bring(plate_*": 0.5, none: 0.1, otherwise: 0.05}
      boil_pasta: {"take(pot_*": 0.35, "bring(pot_*": 0.5, none: 0.1, otherwise: 0.05}
      load_dishwasher: {"take(bowl_*": 0.35, "bring(bowl_*": 0.5, none: 0.1, otherwise: 0.05}
      make_coffee: {"take(cup_*": 0.35, "bring(cup_*": 0.5, none: 0.1, otherwise: 0.05}
      serve_food: {"take(ladle_*": 0.35, "bring(ladle_*": 0.5, none: 0.1, otherwise: 0.05}
      chop_onions: {"take(knife_*": 0.35, "bring(knife_*": 0.5, none: 0.1, otherwise: 0.05}
      wash_dishes: {"take(sponge_*": 0.35, "bring(sponge_*": 0.5, none: 0.1, otherwise: 0.05}
      make_tea: {"take(kettle_*": 0.35, "bring(kettle_*": 0.5, none: 0.1, otherwise: 0.05}
      pour_drinks: {"take(bottle_*": 0.35, "bring(bottle_*": 0.5, none: 0.1, otherwise: 0.05}
      fry_eggs: {"take(pan_*": 0.35, "bring(pan_*": 0.5, none: 0.1, otherwise: 0.05}
      dry_dishes: {"take(towel_*": 0.35, "bring(towel_*": 0.5, none: 0.1, otherwise: 0.05}
      have_snack: {"take(apple_*": 0.35, "bring(apple_*": 0.5, none: 0.1, otherwise: 0.05}
      clear_table: {"take(tray_*": 0.35, "bring(tray_*": 0.5, none: 0.1, otherwise: 0.05}
      bake_cake: {"take(whisk_*": 0.35, "bring(whisk_*": 0.5, none: 0.1, otherwise: 0.05}
      sweep_floor: {"take(broom_*": 0.35, "bring(broom_*": 0.5, none: 0.1, otherwise: 0.05}
  take:
    fragment: take
    for: {object: objects}
  bring:
    fragment: bring
    for:
      - {object: movable, place: places}

situations:
  meal: [lay_table, serve_food, pour_drinks, clear_table]
  cooking: [boil_pasta, chop_onions, fry_eggs, bake_cake]
  tidying: [load_dishwasher, wash_dishes, dry_dishes, sweep_floor]
  break: [make_coffee, make_tea, have_snack]

fragments:
  take:
    active:
      states: [no, yes]
      parents: [combination]
      active_in: [take($object), "bring($object/*"]
      action:
        inactive: [0.9984375, 0.0015625]
        active: [0.05, 0.95]
    near:
      states: [no, yes]
      parents: [active]
      shared: nearness
    grasp:
      states: [no, yes]
      parents: [active]
      table:
        no: [0.9921875, 0.0078125]
        yes: [0.2, 0.8]
    distance:  # of the hand from the object, in metres
      parents: [near]
      density:
        no: {mean: 1.2, deviation: 0.3}
        yes: {mean: 0.15, deviation: 0.06}
  bring:
    active:
      states: [no, yes]
      parents: [combination]
      active_in: [bring($object/$place)]
      action:
        inactive: [0.9984375, 0.0015625]
        active: [0.05, 0.95]
    close:
      states: [no, yes]
      parents: [active]
      shared: nearness
    approaching:
      states: [no, yes]
      parents: [active]
      table:
        no: [0.9921875, 0.0078125]
        yes: [0.1, 0.9]
    distance:  # of the object from the place, in metres
      parents: [close]
      density:
        no: {mean: 1.6, deviation: 0.4}
        yes: {mean: 0.4, deviation: 0.15}
    speed:  # of the object towards the place, in metres per second
      parents: [approaching]
      density:
        no: {mean: 0, deviation: 0.15}
        yes: {mean: 0.5, deviation: 0.2}

shared:
  nearness:
    table:
      no: [0.9921875, 0.0078125]
      yes: [0.1, 0.9]
