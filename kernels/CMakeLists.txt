# Each family of kernels is compiled on its own, from cpu/<name>.cpp, cuda/<name>.cu and
# check/<name>.cpp. Those in the second list have float32 kernels too.
set(families
  probes
  algebra
  density
  gather
  gating
  intake
  intent
  kalman
  limits
  program
  particles
  poses
  weak
  greedy
)
set(float32_families
  density
  limits
  program
  particles
  poses
)
set_property(GLOBAL PROPERTY CREDENT_KERNEL_FAMILIES ${families})
list(TRANSFORM families REPLACE ".+" "cpu/\\0.cpp" OUTPUT_VARIABLE cpu_sources)
list(TRANSFORM families REPLACE ".+" "check/\\0.cpp" OUTPUT_VARIABLE check_sources)

credent_module(kernels
  SOURCES context.cpp cpu/cpu_device.cpp cpu/thread_workers.cpp
          cuda/discovery.cpp cuda/plugin_device.cpp
          check/plain_gaussians.cpp
          check/check.cpp check/entries.cpp check/library_checks.cpp check/problems.cpp
          check/reference.cpp check/greedy_reference.cpp ${check_sources}
  PUBLIC credent::core
  PRIVATE PkgConfig::sleef TBB::tbb fmt::fmt ${CMAKE_DL_LIBS})

# credent::<name> holds the flags that compile lane code for one instruction set, in a namespace of
# that name. The global property CREDENT_INSTRUCTION_SETS lists the names.
function(credent_instruction_set name vector_bytes)
  add_library(credent_${name}_flags INTERFACE)
  add_library(credent::${name} ALIAS credent_${name}_flags)
  set_target_properties(credent_${name}_flags PROPERTIES EXPORT_NAME ${name})
  target_include_directories(credent_${name}_flags
                             INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
  target_link_libraries(credent_${name}_flags INTERFACE PkgConfig::sleef)
  target_compile_definitions(credent_${name}_flags INTERFACE CREDENT_TARGET=${name}
                             CREDENT_VECTOR_BYTES=${vector_bytes})
  # Arrays of run-time length are filled only as far as they are read, which GCC cannot see.
  target_compile_options(credent_${name}_flags INTERFACE ${ARGN} -O3 -fno-tree-vectorize
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -fno-tree-loop-distribute-patterns
                             -fno-unswitch-loops -fno-split-loops
                             --param=max-completely-peeled-insns=2000>)
  # All instruction sets share their source, so the sanitizers watch only the narrowest.
  if(CREDENT_SANITIZE AND vector_bytes EQUAL 16)
    target_compile_options(credent_${name}_flags INTERFACE -Og -fno-sanitize-address-use-after-scope)
  elseif(CREDENT_SANITIZE)
    target_compile_options(credent_${name}_flags INTERFACE -O1 -fno-sanitize=all)
  endif()
  set_property(GLOBAL APPEND PROPERTY CREDENT_INSTRUCTION_SETS ${name})

  add_library(credent_${name} OBJECT cpu/launch.cpp ${cpu_sources})
  target_link_libraries(credent_${name} PRIVATE credent::${name})
  # Bodies for five to eight dimensions double the time to compile, so only fast builds get them.
  if(name STREQUAL "sse2" OR CREDENT_SANITIZE)
    target_compile_definitions(credent_${name} PRIVATE CREDENT_MOST_FIXED=4)
  endif()
  target_sources(credent_kernels PRIVATE $<TARGET_OBJECTS:credent_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  credent_instruction_set(neon 16)
else()
  credent_instruction_set(sse2 16)
  credent_instruction_set(avx2 32 -mavx2 -mfma)
  credent_instruction_set(avx512 64 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl)
endif()

# For credent_add_model().
set_property(GLOBAL PROPERTY CREDENT_MODEL_INCLUDES
             "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")

add_subdirectory(cuda)
