credent_test(greedy
  SOURCES
    limits_test.cpp
  LINK credent::reduce)
