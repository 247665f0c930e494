#include "host/core/loop_choice.hpp"
#include "host/filter/vectors/vector_steps.hpp"

CREDENT_CHOOSE_LOOPS(credent::vectors::Steps, credent::vectors::steps, filter_steps)
