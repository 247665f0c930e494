credent_test(mixture
  SOURCES
    algebra_test.cpp
    conditional_test.cpp
    density_distance_test.cpp
    evaluate_test.cpp
    examples.cpp
    lcd_test.cpp
    probes_test.cpp
    propagate_test.cpp
    small_matrix_test.cpp
    values_test.cpp
    weak_distance_test.cpp
  LINK credent::mixture)
