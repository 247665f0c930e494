# `cpack` makes credent, credent-dev and credent-mpi. They are apart so that the program brings in
# neither development packages nor Open MPI.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "credent's maintainers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "density estimation, filtering, tracking and world modelling")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL program development)
if(TARGET credent_mpi)
  list(APPEND CPACK_COMPONENTS_ALL mpi)
  set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS credent-mpi)
endif()

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME credent)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The credent command, with its manual and examples.")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME credent-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers, static libraries and find_package(credent).")
set(CPACK_COMPONENT_DEVELOPMENT_DEPENDS program)
credent_packages(packages finders library)
list(JOIN packages ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS "cmake (>= 3.22), g++")

set(CPACK_DEBIAN_MPI_PACKAGE_NAME credent-mpi)
set(CPACK_DEBIAN_MPI_DESCRIPTION "The plug-in that shares a fit among the ranks of mpirun.")
set(CPACK_COMPONENT_MPI_DEPENDS program)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS openmpi-bin)

include(CPack)
