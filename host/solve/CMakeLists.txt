credent_module(solve
               SOURCES active_set.cpp assignment.cpp dense_assignment.cpp branch_and_bound.cpp insensitive_qp.cpp
                       job_graph.cpp minimise.cpp race.cpp
                       simplex_problem.cpp simplex_qp.cpp stepwise_minimiser.cpp
                       updatable_cholesky.cpp
               PUBLIC credent::core PRIVATE PkgConfig::lbfgs TBB::tbb fmt::fmt)
credent_vectorise(updatable_cholesky.cpp)
