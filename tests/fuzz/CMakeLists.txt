# tools/scripts/fuzz.sh links these with libFuzzer. Building them here keeps them in step.
add_library(fuzz_targets OBJECT targets.cpp)
target_include_directories(fuzz_targets PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_targets PRIVATE credent::io credent::learn credent::localize credent::track
                                           credent::world ZLIB::ZLIB)
target_compile_options(fuzz_targets PRIVATE -O0)
