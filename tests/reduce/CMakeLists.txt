credent_test(greedy
  SOURCES
    limits_test.cpp
  LINK credent::reduce)
credent_test(optimiser
  SOURCES
    ../mixture/examples.cpp
    optimal_sample_test.cpp
    optimiser_test.cpp
  LINK credent::reduce credent::solve)
