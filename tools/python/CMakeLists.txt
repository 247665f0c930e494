# The Python package. In a build folder it is complete under python/, for PYTHONPATH.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

nanobind_add_module(credent_python NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK
  bindings/arrays.cpp
  bindings/engine.cpp
  bindings/evaluate.cpp
  bindings/kalman.cpp
  bindings/learn.cpp
  bindings/mixture.cpp
  bindings/module.cpp
  bindings/network.cpp
  bindings/network_tables.cpp
  bindings/options.cpp
  bindings/plot.cpp
  bindings/recognizers.cpp)
target_compile_options(nanobind-static-ps PRIVATE -w)
target_compile_definitions(credent_python PRIVATE CREDENT_VERSION="${PROJECT_VERSION}")
# The work is done in the library, so this layer is built for a short compile.
target_compile_options(credent_python PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(credent_python PRIVATE credent_common credent::filter credent::intent credent::io
                      credent::learn credent::localize credent::plot credent::reduce fmt::fmt
                      Python::NumPy)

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

if(SKBUILD)
  install(TARGETS credent_python LIBRARY DESTINATION credent COMPONENT python)
endif()
