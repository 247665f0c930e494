# install_notices(<folder>) installs the licence notices of the code that is compiled into credent
# or that a wheel carries. Those of system packages are taken from Debian's documentation folders.
function(install_notices folder)
  credent_packages(packages library program)
  # cpp-httplib links Brotli.
  foreach(package ${packages} libbrotli-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES "${notice}" DESTINATION "${folder}" RENAME ${package}.txt COMPONENT program
            OPTIONAL)
  endforeach()
  # The notices of TBB and Eigen refer to these texts.
  install(FILES /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/MPL-2.0
          DESTINATION "${folder}" COMPONENT program OPTIONAL)

  # The CUDA plug-in holds NVIDIA's static run-time library and templates from CCCL.
  if(TARGET credent_cuda)
    file(REAL_PATH "${CREDENT_NVCC}" nvcc)
    cmake_path(SET toolkit NORMALIZE "${nvcc}/../..")
    file(GLOB terms "${toolkit}/EULA.txt" "${toolkit}/LICENSE*"
         "/usr/share/doc/cuda-cudart-dev-*/copyright"
         "${toolkit}/dist-info/nvidia_cuda_runtime*/licenses/*")
    if(terms)
      list(GET terms 0 notice)
      install(FILES "${notice}" DESTINATION "${folder}" RENAME cuda.txt COMPONENT program)
    endif()
  endif()
endfunction()
