# The CUDA plug-in. tests/emulator builds the same sources with the host compiler.
set(sources dense.cpp graph.cpp plugin.cpp stream.cpp sort_scan.cu totals.cu)
list(APPEND sources program_compiler.cpp program_launch.cpp program_source.cpp)
list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
include(embed_headers.cmake)
embed_headers(kernels/body/program.hpp "${CMAKE_CURRENT_BINARY_DIR}/program_headers.cpp")
list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/program_headers.cpp")
list(TRANSFORM families REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.cu"
     OUTPUT_VARIABLE double_sources)
list(TRANSFORM float32_families APPEND .cu OUTPUT_VARIABLE float_sources)
set_property(GLOBAL PROPERTY CREDENT_CUDA_SOURCES ${sources} ${double_sources})

set(CREDENT_CUDA_ARCHITECTURES "8.7;9.0" CACHE STRING
    "Compute capabilities that get machine code; other cards from 8.0 on compile the PTX")

# The host's sanitizers do not reach device code, and the driver does not start under them.
if(NOT CREDENT_CUDA OR CREDENT_SANITIZE)
  return()
endif()

credent_find_nvcc(nvcc)
if(NOT nvcc)
  message(STATUS "No nvcc 12.6 or later: building without the CUDA plug-in")
  return()
endif()

set(CMAKE_CUDA_COMPILER "${nvcc}")
set(CMAKE_CUDA_ARCHITECTURES OFF)
enable_language(CUDA)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
# CMake before 3.25.2 does not know nvcc's flag for C++20.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

# Translating to PTX takes most of the time, so it is done once for all architectures.
string(REPLACE "." "" architectures "${CREDENT_CUDA_ARCHITECTURES}")
set(oldest 80 ${architectures})
list(SORT oldest COMPARE NATURAL)
list(GET oldest 0 oldest)
set(nvcc_options --fmad=false --Werror=all-warnings -Xfatbin=-compress-all
                 --generate-code=arch=compute_${oldest},code=compute_${oldest})
foreach(architecture ${architectures})
  list(APPEND nvcc_options --generate-code=arch=compute_${oldest},code=sm_${architecture})
endforeach()

credent_models_on_gpu("${nvcc}" ${nvcc_options})

function(compile_for_gpu target)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}"
                             "${PROJECT_SOURCE_DIR}/include")
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  target_compile_definitions(${target} PRIVATE CREDENT_TARGET=gpu)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
  # clang-tidy reads these sources through the emulator's compile commands instead.
  set_target_properties(${target} PROPERTIES
    CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
  if(CREDENT_CCACHE)
    set_target_properties(${target} PROPERTIES CUDA_COMPILER_LAUNCHER "${CREDENT_CCACHE}")
  endif()
endfunction()

add_library(credent_cuda MODULE ${sources})
compile_for_gpu(credent_cuda)
target_link_libraries(credent_cuda PRIVATE ${CMAKE_DL_LIBS})
target_link_options(credent_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)

# cuBLAS, cuSOLVER and NVRTC are looked for in this toolkit, then in the usual place for one.
set(toolkit_libraries ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})
list(FILTER toolkit_libraries EXCLUDE REGEX "/stubs$")
list(APPEND toolkit_libraries /usr/local/cuda/lib64)
list(JOIN toolkit_libraries ":" toolkit_libraries)
target_link_options(credent_cuda PRIVATE "LINKER:-rpath,${toolkit_libraries}")

set(in_registers -Xptxas=-warn-lmem-usage,-warn-spills,-Werror)
set_property(SOURCE totals.cu APPEND PROPERTY COMPILE_OPTIONS ${in_registers})
foreach(number float double)
  foreach(fixed true false)
    set(target credent_cuda_${number}_${fixed})
    add_library(${target} OBJECT ${${number}_sources})
    compile_for_gpu(${target})
    target_compile_definitions(${target} PRIVATE CREDENT_NUMBER=${number} CREDENT_FIXED=${fixed})
    if(fixed)
      target_compile_options(${target} PRIVATE ${in_registers})
    endif()
    if(number STREQUAL "float")
      target_compile_options(${target} PRIVATE -Xptxas=-warn-double-usage,-Werror)
    endif()
    target_link_libraries(credent_cuda PRIVATE ${target})
  endforeach()
endforeach()
