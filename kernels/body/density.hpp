#pragma once

// The density kernels. `Moments` has no Body: each back end composes it from the parts in
// terms.hpp, because a CPU keeps the terms in its cache and a GPU computes them twice.

#include "kernels/body/conditional.hpp"
#include "kernels/body/pairs.hpp"
#include "kernels/body/point_gaps.hpp"
#include "kernels/body/sample.hpp"
#include "kernels/body/terms.hpp"
