credent_module(solve
               SOURCES active_set.cpp assignment.cpp dense_assignment.cpp branch_and_bound.cpp insensitive_qp.cpp
                       job_graph.cpp minimise.cpp race.cpp
                       simplex_problem.cpp simplex_qp.cpp stepwise_minimiser.cpp subtract_product.cpp
                       updatable_cholesky.cpp
               PUBLIC credent::core PRIVATE PkgConfig::lbfgs TBB::tbb fmt::fmt)

# GCC 11 vectorises plain loops, such as the Givens rotations, only from -O3.
set_source_files_properties(subtract_product.cpp updatable_cholesky.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)
