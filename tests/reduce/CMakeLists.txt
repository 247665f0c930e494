credent_test(reduce
  SOURCES
    ../mixture/examples.cpp
    automatic_test.cpp
    descent_test.cpp
    examples.cpp
    greedy_test.cpp
    limits_test.cpp
    optimal_sample_test.cpp
    reduce_test.cpp
    weak_continuous_test.cpp
    weak_discrete_test.cpp
  LINK credent::reduce credent::solve)
