find_package(yaml-cpp 0.7 REQUIRED)
# The target gained its namespace in 0.8.
if(TARGET yaml-cpp::yaml-cpp)
  set(yaml yaml-cpp::yaml-cpp)
else()
  set(yaml yaml-cpp)
endif()

credent_module(filter
  SOURCES
    system.cpp
  PUBLIC credent::mixture
  PRIVATE credent::io fmt::fmt ${yaml})
