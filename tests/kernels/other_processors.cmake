# The kernels on processors other than this one, under QEMU.

# Adds a test that runs a command, or shows as skipped if one of its programs was not found.
function(add_processor_test name)
  if("${ARGN}" MATCHES "([A-Z_0-9]+)-NOTFOUND")
    add_test(NAME Processors.${name} COMMAND sh -c "echo ${CMAKE_MATCH_0}; exit 77")
  else()
    add_test(NAME Processors.${name} COMMAND ${ARGN})
  endif()
  set_tests_properties(Processors.${name} PROPERTIES LABELS kernels SKIP_RETURN_CODE 77)
endfunction()

# Each processor passes the check with its widest instruction set, and is denied the next wider.
find_program(CREDENT_QEMU_X86 qemu-x86_64)
function(test_x86_processor processor widest denied)
  add_processor_test(${processor} ${CREDENT_QEMU_X86} -cpu ${processor} $<TARGET_FILE:kernels_test>
    --gtest_filter=Kernels.AgreeWithThePlainReference/${widest}:Kernels.Draw*/${denied})
  set_tests_properties(Processors.${processor} PROPERTIES
    FAIL_REGULAR_EXPRESSION "SKIPPED [^\n]*/${widest};OK [^\n]*/${denied};Running [01] test")
endfunction()
test_x86_processor(Nehalem Sse2 Avx2)
test_x86_processor(Haswell Avx2 Avx512)

find_program(CREDENT_QEMU_ARM qemu-aarch64)
find_program(CREDENT_ARM_COMPILER aarch64-linux-gnu-g++)
if(NOT CREDENT_ARM_COMPILER)
  add_processor_test(Neon ${CREDENT_ARM_COMPILER})
  return()
endif()

# The sources of this build's own kernels and checks, less the checks that need libraries.
get_target_property(launchers credent_sse2 SOURCES)
get_target_property(checks credent_kernels SOURCES)
list(FILTER checks INCLUDE REGEX "^check/")
list(REMOVE_ITEM checks check/check.cpp check/library_checks.cpp)
set(objects)
set(root "${PROJECT_SOURCE_DIR}")
foreach(source ${launchers} ${checks} ../tests/kernels/neon_check.cpp)
  string(MAKE_C_IDENTIFIER ${source} name)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.arm.o")
  get_filename_component(source "${root}/kernels/${source}" ABSOLUTE)
  add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d"
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CREDENT_ARM_COMPILER} -std=c++20 -O1 ${cxx_options}
            -Wno-maybe-uninitialized -DCREDENT_TARGET=neon -DCREDENT_VECTOR_BYTES=16
            -DCREDENT_MOST_FIXED=4 "-I${root}" "-I${root}/include" -MD -MF "${object}.d"
            -c "${source}" -o "${object}")
  list(APPEND objects "${object}")
endforeach()
add_custom_command(OUTPUT neon_check DEPENDS ${objects}
                   COMMAND ${CREDENT_ARM_COMPILER} -static ${objects} -o neon_check)
add_custom_target(cross_compile_neon DEPENDS neon_check)
# Compiling is a test of its own, which keeps it out of the rebuild after an edit.
add_processor_test(NeonCompiles ${CMAKE_COMMAND} --build "${PROJECT_BINARY_DIR}"
                   --target cross_compile_neon)
add_processor_test(Neon ${CREDENT_QEMU_ARM} neon_check)
set_tests_properties(Processors.NeonCompiles PROPERTIES FIXTURES_SETUP neon_check)
set_tests_properties(Processors.Neon PROPERTIES FIXTURES_REQUIRED neon_check)

# Never built: it gives clang-tidy a compile command.
add_library(neon_check_for_lint OBJECT EXCLUDE_FROM_ALL neon_check.cpp)
target_include_directories(neon_check_for_lint PRIVATE "${root}" "${root}/include")
