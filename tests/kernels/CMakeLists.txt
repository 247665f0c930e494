add_subdirectory(../emulator emulator)

credent_test(kernels SOURCES check_test.cpp lanes_test.cpp plugin_test.cpp LINK credent::kernels)
add_dependencies(kernels_test credent_emulated)

# The lane functions once for each instruction set, and once on a GPU's lanes.
get_property(instruction_sets GLOBAL PROPERTY CREDENT_INSTRUCTION_SETS)
foreach(set ${instruction_sets} gpu)
  add_library(lane_functions_${set} OBJECT lane_functions.cpp)
  target_link_libraries(lane_functions_${set} PRIVATE credent::${set})
  target_link_libraries(kernels_test PRIVATE lane_functions_${set})
endforeach()

foreach(fault without_entry of_other_version of_other_kernels)
  string(TOUPPER ${fault} macro)
  add_library(plugin_${fault} MODULE faulty_plugin.cpp)
  target_include_directories(plugin_${fault} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(plugin_${fault} PRIVATE CREDENT_${macro})
  add_dependencies(kernels_test plugin_${fault})
endforeach()

if(CREDENT_SANITIZE)
  return()
endif()
foreach(set ${instruction_sets})
  add_test(NAME ObjectFile.SharesNoSymbols/${set} COMMAND
           "${CMAKE_CURRENT_SOURCE_DIR}/own_symbols.sh" ${set} $<TARGET_OBJECTS:credent_${set}>
           $<TARGET_OBJECTS:credent_filter_${set}> $<TARGET_OBJECTS:rover_model_${set}>
           COMMAND_EXPAND_LISTS)
  set_tests_properties(ObjectFile.SharesNoSymbols/${set} PROPERTIES LABELS kernels)
endforeach()
if("sse2" IN_LIST instruction_sets)
  include(other_processors.cmake)
endif()
