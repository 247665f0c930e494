credent_module(world
  SOURCES
    belief/belief.cpp
  PUBLIC credent::mixture
  PRIVATE credent::filter credent::io credent::reduce fmt::fmt nlohmann_json::nlohmann_json)
