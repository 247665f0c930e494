# What `cmake --install` puts into a prefix, in the components program, development and mpi. No
# installed file names the prefix, so it can be moved. The folder is lib on every system, since the
# program looks for its plug-ins in ../lib.

include(CheckCXXSymbolExists)
include(CMakePackageConfigHelpers)

# install_binary(<target> <folder> <component>). CMake would otherwise pad the library path of the
# built file with empty entries, which stand for the working directory.
function(install_binary target folder component)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
    install(TARGETS ${target} DESTINATION ${folder} COMPONENT ${component})
  endif()
endfunction()
install_binary(credent bin program)
install_binary(credent_cuda lib program)
install_binary(credent_service lib program)
install_binary(credent_mpi lib mpi)

include("${CMAKE_CURRENT_LIST_DIR}/notices.cmake")
if(SKBUILD)
  install_notices("${SKBUILD_METADATA_DIR}/licenses")
  return()
endif()
install_notices(share/doc/credent/licenses)
install(FILES LICENSE DESTINATION share/doc/credent RENAME copyright COMPONENT program)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/credent COMPONENT program)
install(DIRECTORY docs DESTINATION share/doc/credent COMPONENT program)
install(DIRECTORY tools/examples DESTINATION share/credent COMPONENT program
        PATTERN __pycache__ EXCLUDE)

get_property(modules GLOBAL PROPERTY CREDENT_MODULES)
get_property(instruction_sets GLOBAL PROPERTY CREDENT_INSTRUCTION_SETS)
get_property(nvcc_options GLOBAL PROPERTY CREDENT_NVCC_OPTIONS)
# Warnings about a user's model are not ours to make errors.
list(REMOVE_ITEM nvcc_options --Werror=all-warnings)
set(configuration lib/cmake/credent)
set(internal share/credent/source)

add_library(credent_all INTERFACE)
add_library(credent::credent ALIAS credent_all)
set_target_properties(credent_all PROPERTIES EXPORT_NAME credent)
target_link_libraries(credent_all INTERFACE ${modules})
list(TRANSFORM instruction_sets REPLACE ".+" "credent_\\0_flags" OUTPUT_VARIABLE flags)
install(TARGETS credent_all ${modules} EXPORT credent ARCHIVE DESTINATION lib COMPONENT development
        INCLUDES DESTINATION include)
install(TARGETS ${flags} EXPORT credent INCLUDES DESTINATION ${internal})
install(EXPORT credent NAMESPACE credent:: FILE credent-targets.cmake DESTINATION ${configuration}
        COMPONENT development)
install(DIRECTORY include/credent DESTINATION include COMPONENT development)

# What credent_add_model() compiles.
included_files(files kernels/model/describe.cpp kernels/model/on_cpu.cpp kernels/model/on_gpu.cu
               kernels/model/value.hpp)
foreach(file ${files})
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${file} DESTINATION ${internal}/${folder} COMPONENT development)
endforeach()

check_cxx_symbol_exists(__AVX__ "" CREDENT_BUILT_WITH_AVX)
check_cxx_symbol_exists(__AVX512F__ "" CREDENT_BUILT_WITH_AVX512)
if(CREDENT_BUILT_WITH_AVX512)
  set(eigen_alignment 64)
elseif(CREDENT_BUILT_WITH_AVX)
  set(eigen_alignment 32)
else()
  set(eigen_alignment 16)
endif()
set(generated "${PROJECT_BINARY_DIR}/tools/cmake")
configure_file(tools/cmake/eigen_check.cpp.in "${generated}/eigen_check.cpp" @ONLY)
install(FILES "${generated}/eigen_check.cpp" DESTINATION ${internal} COMPONENT development)

configure_package_config_file(tools/cmake/credent-config.cmake.in
  "${generated}/credent-config.cmake" INSTALL_DESTINATION ${configuration} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file("${generated}/credent-config-version.cmake"
                                 COMPATIBILITY SameMinorVersion)
install(FILES "${generated}/credent-config.cmake" "${generated}/credent-config-version.cmake"
              tools/cmake/add_model.cmake tools/cmake/nvcc.cmake tools/cmake/packages.cmake
              tools/cmake/packages.txt
        DESTINATION ${configuration} COMPONENT development)

include("${CMAKE_CURRENT_LIST_DIR}/debian.cmake")
