# credent_add_model(<name> HEADER <file> TYPE <struct>)
#
# Builds the particle filter's model <struct> from <file> for every instruction set, and for CUDA
# wherever credent's plug-in is built. Link the library <name>, and include "<name>.hpp" for
#
#   const credent::CompiledModel& <name>();
function(credent_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "HEADER;TYPE" "")
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z_0-9]*$" OR NOT ARG_HEADER OR NOT ARG_TYPE
     OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: credent_add_model(<C++ name> HEADER <file> TYPE <struct>)")
  endif()
  get_filename_component(header "${ARG_HEADER}" ABSOLUTE)
  if(NOT EXISTS "${header}")
    message(FATAL_ERROR "credent_add_model(${name}): there is no file ${header}")
  endif()
  get_property(include_folders GLOBAL PROPERTY CREDENT_MODEL_INCLUDES)
  list(GET include_folders 0 root)

  # What every compilation of the model shares.
  add_library(${name}_source INTERFACE)
  target_include_directories(${name}_source INTERFACE ${include_folders})
  target_compile_definitions(${name}_source INTERFACE "CREDENT_MODEL_HEADER=\"${header}\""
                             CREDENT_MODEL_TYPE=${ARG_TYPE} CREDENT_MODEL_NAME=${name})
  target_compile_options(${name}_source INTERFACE
                         "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno>")

  get_property(sets GLOBAL PROPERTY CREDENT_INSTRUCTION_SETS)
  list(GET sets 0 narrowest)
  add_library(${name} STATIC "${root}/kernels/model/describe.cpp")
  target_link_libraries(${name} PUBLIC credent::filter PRIVATE ${name}_source credent::${narrowest})
  target_compile_features(${name} PUBLIC cxx_std_20)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  foreach(set ${sets})
    add_library(${name}_${set} OBJECT "${root}/kernels/model/on_cpu.cpp")
    target_link_libraries(${name}_${set} PRIVATE ${name}_source credent::${set})
    target_compile_features(${name}_${set} PRIVATE cxx_std_20)
    set_target_properties(${name}_${set} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_sources(${name} PRIVATE $<TARGET_OBJECTS:${name}_${set}>)
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(CONFIGURE OUTPUT "${folder}/${name}.hpp" CONTENT [[
#pragma once

#include "credent/filter/particle_filter.hpp"

const credent::CompiledModel& @name@();
]] @ONLY)
  target_include_directories(${name} PUBLIC "${folder}")

  # nvcc is called directly, so that the caller's project need not enable CUDA.
  get_property(nvcc GLOBAL PROPERTY CREDENT_NVCC_COMMAND)
  if(NOT nvcc)
    return()
  endif()
  set(object "${folder}/on_gpu.o")
  set(includes "$<TARGET_PROPERTY:${name}_source,INTERFACE_INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${name}_source,INTERFACE_COMPILE_DEFINITIONS>")
  add_custom_command(OUTPUT "${object}" DEPENDS "${root}/kernels/model/on_gpu.cu" "${header}"
    DEPFILE "${object}.d" VERBATIM COMMAND_EXPAND_LISTS
    COMMAND ${nvcc} -DCREDENT_TARGET=gpu "-I$<JOIN:${includes},;-I>" "-D$<JOIN:${definitions},;-D>"
            -MD -MF "${object}.d" -c "${root}/kernels/model/on_gpu.cu" -o "${object}")
  get_property(runtime GLOBAL PROPERTY CREDENT_CUDA_RUNTIME)
  target_sources(${name} PRIVATE "${object}")
  target_compile_definitions(${name} PRIVATE CREDENT_MODEL_ON_GPU)
  target_link_libraries(${name} PRIVATE ${runtime})
endfunction()
