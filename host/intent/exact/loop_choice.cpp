#include "host/core/loop_choice.hpp"

#include "host/intent/exact/point_loops.hpp"
#include "host/intent/exact/slice.hpp"

CREDENT_CHOOSE_LOOPS(credent::exact::VectorLoops, credent::exact::vector_loops, exact_loops)
CREDENT_CHOOSE_LOOPS(credent::exact::PointLoops, credent::exact::point_loops, point_table)
