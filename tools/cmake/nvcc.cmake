# The CUDA compiler, for credent's own build and for find_package(credent).

# credent_find_nvcc(<result>) gives the path of nvcc 12.6 or later, or nothing.
function(credent_find_nvcc result)
  set(${result} "" PARENT_SCOPE)
  find_program(CREDENT_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc
               PATHS /usr/local/cuda/bin)
  if(NOT CREDENT_NVCC)
    return()
  endif()
  execute_process(COMMAND "${CREDENT_NVCC}" --version OUTPUT_VARIABLE banner)
  string(REGEX MATCH "release ([0-9.]+)" banner "${banner}")
  if(CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.6)
    set(${result} "${CREDENT_NVCC}" PARENT_SCOPE)
  endif()
endfunction()

# credent_models_on_gpu(<nvcc> <option>...) makes credent_add_model() compile for CUDA too.
function(credent_models_on_gpu nvcc)
  # A dry run shows the folders that nvcc links from.
  execute_process(COMMAND "${nvcc}" --dryrun model.o ERROR_VARIABLE steps OUTPUT_QUIET)
  string(REGEX MATCHALL "\"-L[^\"]+" folders "${steps}")
  list(TRANSFORM folders REPLACE "^\"-L" "")
  find_library(CREDENT_CUDART cudart_static HINTS ${folders} REQUIRED)
  set_property(GLOBAL PROPERTY CREDENT_CUDA_RUNTIME "${CREDENT_CUDART}" ${CMAKE_DL_LIBS} rt pthread)
  set_property(GLOBAL PROPERTY CREDENT_NVCC_OPTIONS ${ARGN})
  set_property(GLOBAL PROPERTY CREDENT_NVCC_COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} "${nvcc}"
               -std=c++20 -O2 -Xcompiler=-fPIC ${ARGN})
endfunction()
