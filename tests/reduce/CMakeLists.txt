credent_test(greedy
  SOURCES
    greedy_examples.cpp
    greedy_test.cpp
    limits_test.cpp
    reduce_test.cpp
    weak_continuous_test.cpp
  LINK credent::reduce)
credent_test(optimiser
  SOURCES
    ../mixture/examples.cpp
    automatic_test.cpp
    optimal_sample_test.cpp
    optimiser_test.cpp
    weak_discrete_test.cpp
  LINK credent::reduce credent::solve)
