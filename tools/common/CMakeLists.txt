# What the program and the Python package share, and the library has no use for.
add_library(credent_common STATIC job_sizes.cpp words.cpp workload.cpp)
target_include_directories(credent_common PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(credent_common PRIVATE credent::mixture)
