credent_module(world
  SOURCES
    belief/belief.cpp
    json.cpp
  PUBLIC credent::mixture
  PRIVATE credent::filter credent::io credent::reduce fmt::fmt simdjson::simdjson)
