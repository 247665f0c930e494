# The emulated device: the CUDA plug-in's sources, compiled for the CPU. See docs/development.md.

# credent::gpu holds the flags that compile CUDA code with the host compiler.
add_library(credent_gpu_flags INTERFACE)
add_library(credent::gpu ALIAS credent_gpu_flags)
target_include_directories(credent_gpu_flags INTERFACE include "${PROJECT_SOURCE_DIR}"
                           "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(credent_gpu_flags INTERFACE CREDENT_TARGET=gpu)
target_compile_options(credent_gpu_flags INTERFACE -O1 -fno-sanitize-address-use-after-scope
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

add_library(credent_emulated_runtime OBJECT fibres.cpp runtime.cpp)
target_link_libraries(credent_emulated_runtime PUBLIC credent::gpu)
set_source_files_properties(fibres.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

get_property(back_end GLOBAL PROPERTY CREDENT_CUDA_SOURCES)
set_source_files_properties(${back_end} PROPERTIES LANGUAGE CXX)
add_library(credent_emulated MODULE ${back_end} dense.cpp nvrtc.cpp)
target_link_libraries(credent_emulated PRIVATE credent_emulated_runtime Eigen3::Eigen
                      ${CMAKE_DL_LIBS})
# The plug-in is also its own driver, cuBLAS, cuSOLVER and NVRTC, which dlopen finds by its soname.
target_compile_definitions(credent_emulated PRIVATE CREDENT_TOOLKIT_LIBRARY="libcredent_emulated.so")
target_link_options(credent_emulated PRIVATE LINKER:-soname,libcredent_emulated.so)
target_compile_options(credent_emulated PRIVATE -include tests/emulator/alignment.hpp)

# A GPU fuses multiply-adds. Without the instruction, each would be a call into the C library.
include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"fma\"); }" CREDENT_HOST_HAS_FMA)
if(CREDENT_HOST_HAS_FMA)
  target_compile_options(credent_emulated PRIVATE -mfma)
  set(fma " -mfma")
endif()
set_source_files_properties(nvrtc.cpp PROPERTIES
                            COMPILE_DEFINITIONS CREDENT_HOST_COMPILER="${CMAKE_CXX_COMPILER}${fma}")

foreach(model constant_velocity_model growth_model rover_model)
  add_library(${model}_emulated OBJECT model.cpp)
  target_link_libraries(${model}_emulated PRIVATE ${model}_source credent::gpu)
  target_link_libraries(credent_emulated PRIVATE ${model}_emulated)
endforeach()

# Thrust's serial system. The distribution's copy needs no toolkit, whose headers clash with ours.
find_path(CREDENT_THRUST_INCLUDE_DIR thrust/sort.h REQUIRED)
target_include_directories(credent_emulated SYSTEM PRIVATE "${CREDENT_THRUST_INCLUDE_DIR}")
target_compile_definitions(credent_emulated PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
# Thrust picks overloads by dereferencing null pointers to empty tags.
set_source_files_properties("${PROJECT_SOURCE_DIR}/kernels/cuda/sort_scan.cu" PROPERTIES
                            COMPILE_OPTIONS -fno-sanitize=null)

credent_test(emulator LINK credent_emulated_runtime
  SOURCES large_grids_test.cpp planted_bugs_test.cpp "${PROJECT_SOURCE_DIR}/kernels/cuda/stream.cpp")
