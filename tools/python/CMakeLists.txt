# The Python package. In a build folder it is complete under python/, for PYTHONPATH.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

# pip puts these in a new folder for every build. Through links, ccache sees the same paths in each.
file(CREATE_LINK "${NB_DIR}" "${PROJECT_BINARY_DIR}/nanobind" SYMBOLIC)
file(CREATE_LINK "${Python_NumPy_INCLUDE_DIRS}" "${PROJECT_BINARY_DIR}/numpy" SYMBOLIC)
set(NB_DIR "${PROJECT_BINARY_DIR}/nanobind")
set_property(TARGET Python::NumPy
             PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/numpy")

nanobind_add_module(credent_python NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK
  bindings/arrays.cpp
  bindings/beliefs.cpp
  bindings/concepts.cpp
  bindings/engine.cpp
  bindings/evaluate.cpp
  bindings/filter.cpp
  bindings/filter_table.cpp
  bindings/kalman.cpp
  bindings/learn.cpp
  bindings/localize.cpp
  bindings/mixture.cpp
  bindings/module.cpp
  bindings/network.cpp
  bindings/network_tables.cpp
  bindings/options.cpp
  bindings/plain_values.cpp
  bindings/plot.cpp
  bindings/recognizers.cpp
  bindings/track.cpp
  bindings/world.cpp)
target_compile_options(nanobind-static-ps PRIVATE -w)
target_compile_definitions(credent_python PRIVATE CREDENT_VERSION="${PROJECT_VERSION}")
# The work is done in the library, so this layer is built for a short compile.
target_compile_options(credent_python PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(credent_python PRIVATE credent_common credent::filter credent::intent credent::io
                      credent::learn credent::localize credent::plot credent::reduce credent::track
                      credent::world fmt::fmt Python::NumPy)

set(package "${PROJECT_BINARY_DIR}/python/credent")
set_target_properties(credent_python PROPERTIES OUTPUT_NAME _core
                      LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS credent/*.py credent/*.pyi credent/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()
# The module looks for the CUDA plug-in in lib beside itself.
file(CREATE_LINK "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" "${package}/lib" SYMBOLIC)

if(NOT SKBUILD)
  return()
endif()

# The package's folder is the prefix, so the program and the plug-ins go into its bin and lib.
install(TARGETS credent_python LIBRARY DESTINATION . COMPONENT python)
install(FILES _credent_command.py DESTINATION "${SKBUILD_PLATLIB_DIR}" COMPONENT python)
if(TARGET credent_cuda)
  # NVIDIA's own wheels, which PyTorch and JAX bring, can stand in for the toolkit.
  foreach(folder cu13 cublas cusolver cuda_nvrtc)
    set_property(TARGET credent_cuda APPEND
                 PROPERTY INSTALL_RPATH "$ORIGIN/../../nvidia/${folder}/lib")
  endforeach()
endif()

# nanobind is compiled in, and with it a hash map whose header starts with its licence.
file(GLOB notice "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE")
install(FILES ${notice} DESTINATION "${SKBUILD_METADATA_DIR}/licenses" RENAME nanobind.txt
        COMPONENT python)
file(READ "${NB_DIR}/ext/robin_map/include/tsl/robin_map.h" header)
string(FIND "${header}" "#ifndef" length)
string(SUBSTRING "${header}" 0 ${length} header)
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt" "${header}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt"
        DESTINATION "${SKBUILD_METADATA_DIR}/licenses" COMPONENT python)
