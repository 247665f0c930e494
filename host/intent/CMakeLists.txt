credent_module(intent
  SOURCES
    network/domain.cpp
  PUBLIC credent::mixture
  PRIVATE credent::filter credent::io credent::learn credent::reduce credent::solve fmt::fmt)
