# The work that `credent bench` times, which the benchmarks beside other libraries use too.
get_property(families GLOBAL PROPERTY CREDENT_KERNEL_FAMILIES)
list(TRANSFORM families REPLACE ".+" "kernels/\\0.cpp")
add_library(credent_bench STATIC kernels/family.cpp ${families} measure.cpp mixture_jobs.cpp
                                 online_jobs.cpp scene_jobs.cpp)
target_include_directories(credent_bench PUBLIC "${PROJECT_SOURCE_DIR}")
# What is timed lies in the library, so this layer is built for a short compile.
target_compile_options(credent_bench PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(credent_bench
  PUBLIC credent::mixture
  PRIVATE credent::filter credent::intent credent::io credent::learn credent::localize
          credent::reduce credent::track credent::world fmt::fmt)
