credent_test(solve SOURCES assignment_test.cpp branch_and_bound_test.cpp job_graph_test.cpp
                           minimise_test.cpp race_test.cpp simplex_qp_test.cpp
                           insensitive_qp_test.cpp dense_test.cpp
             LINK credent::solve)
