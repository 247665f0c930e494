# The tests import the package from the build folder. One process runs them all, since importing
# scikit-learn and the others takes as long as most files do.
add_test(NAME python COMMAND "${Python_EXECUTABLE}" -m pytest --quiet
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(python PROPERTIES LABELS python
                     ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
