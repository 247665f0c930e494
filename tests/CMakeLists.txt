find_package(GTest REQUIRED)
include(GoogleTest)

# credent_test(<module> SOURCES ... LINK <library>...) builds <module>_test and registers its cases.
function(credent_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_include_directories(${name}_test PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_test PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  target_compile_options(${name}_test PRIVATE -O1)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name})
endfunction()

foreach(module kernels io solve mixture reduce plot learn filter localize intent track world serve cli
               fuzz)
  add_subdirectory(${module})
endforeach()
if(CREDENT_PYTHON)
  add_subdirectory(python)
endif()
