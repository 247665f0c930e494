credent_test(mixture
  SOURCES
    conditional_test.cpp
    density_distance_test.cpp
    evaluate_test.cpp
    examples.cpp
    lcd_test.cpp
    probes_test.cpp
    values_test.cpp
  LINK credent::mixture)
credent_test(weak_distance SOURCES examples.cpp weak_distance_test.cpp LINK credent::mixture)

credent_test(algebra SOURCES algebra_test.cpp examples.cpp propagate_test.cpp
             LINK credent::mixture)
