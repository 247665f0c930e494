#pragma once

// The stages of a greedy reduction, for any back end's team of threads.

#include "kernels/body/greedy/assemble.hpp"
#include "kernels/body/greedy/nearest.hpp"
#include "kernels/body/greedy/start.hpp"
#include "kernels/body/greedy/williams.hpp"

namespace credent::kernels::CREDENT_TARGET::greedy {

/// Takes one mixture through the job's stage. `Rule` is `Nearest` or `Williams`.
template <template <class> class Rule, class Team, class S>
CREDENT_FN void run_stage(Team& team, const GreedyJob& job, S shape, int mixture, double* work) {
  const int first = job.in.offsets[mixture];
  const int size = job.in.offsets[mixture + 1] - first;
  const bool whole = job.stage == GreedyStage::whole;
  const bool writes = whole || job.stage == GreedyStage::assemble;
  const int first_out = writes ? job.out.offsets[mixture] : 0;
  const int count = writes ? job.out.offsets[mixture + 1] - first_out : job.end;
  if (writes && count == size) {
    team.each(size, 10 * shape.fields(),
              [&](int i) { copy_component(job.in, first + i, job.out, first_out + i); });
    return;
  }

  const Workspace<S> w{
      shape, GreedyLayout::of(job.rule, shape.dimension(), size), work, job.in, first, size};
  const Rule<S> rule(w);
  if (whole || job.stage == GreedyStage::start) {
    number_by_weight(team, w);
    if (w.weighted() > 0) {
      whiten(team, w, job.blur, mixture);
      rule.start(team);
    }
  }
  if (whole || job.stage == GreedyStage::pair_up) {
    const int begin = whole ? 0 : job.begin;
    const int end = whole || job.end > w.weighted() ? w.weighted() : job.end;
    if (begin < end) rule.pair_up(team, begin, end);
  }
  if (whole || job.stage == GreedyStage::shrink) {
    for (int left = w.left(); left > count; --left) rule.step(team, left);
  }
  if (writes) assemble(team, w, job.out, first_out, count);
}

}  // namespace credent::kernels::CREDENT_TARGET::greedy
