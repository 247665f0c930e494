#pragma once

// Systematic resampling without gathers: a register of particles is permuted into registers of
// their copies. Each store runs on into later slots, which the next ones then overwrite.

#include <cstdint>

#include "kernels/body/particle_resampling.hpp"
#include "kernels/cpu/solo.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class S>
class SystematicCopier {
 public:
  /// It writes nothing from `limit` on.
  CREDENT_FN SystematicCopier(const ResampleSystematic<float>& args, S shape, std::int32_t limit)
      : args_(args), shape_(shape), limit_(limit) {}

  template <bool Prefetches>
  CREDENT_FN void fill_from(std::int32_t slot) const {
    const std::int32_t slots = args_.plan[args_.ladder.tiles].first;
    const std::int32_t end = slots < limit_ ? slots : limit_;
    if (slot >= end) return;
    std::int64_t tile = tile_of_slot(args_, slot);
    int skipped = slot == args_.plan[tile].first ? 0 : ancestor_of_slot(args_, tile, slot);
    for (; slot < end; ++tile, skipped = 0) {
      const SlotEnds plan = SlotEnds::of(args_, tile);
      const std::int32_t stop = plan.end < end ? plan.end : end;
      for (std::int64_t item = tile * particle_tile + skipped / words * words; slot < stop;
           item += words) {
        const I32 ends = ends_at(plan, item);
        if constexpr (Prefetches) prefetch(item + particle_tile / 2);
        const std::int32_t last = ends[words - 1] < stop ? ends[words - 1] : stop;
        // Two registers nearly always do, which a processor can predict.
        if (slot + 2 * words <= limit_) {
          copy<true>(item, ends, slot);
          copy<true>(item, ends, slot + words);
          slot += 2 * words;
        }
        for (; slot < last; slot += words) {
          slot + words <= limit_ ? copy<true>(item, ends, slot) : copy<false>(item, ends, slot);
        }
        slot = last;
      }
    }
  }

 private:
  using I32 = native::I32;
  static constexpr int words = native::words;

  CREDENT_FN static I32 load(const void* source) {
    I32 values;
    __builtin_memcpy(&values, source, sizeof(values));
    return values;
  }

  CREDENT_FN void prefetch(std::int64_t item) const {
    if (item >= args_.ladder.tiles * particle_tile) return;
    Solo::prefetch<words>(args_.ladder.running + item);
    for (int i = 0; i < shape_.dimension(); ++i) {
      Solo::prefetch<words>(args_.source + i * args_.target.stride + item);
    }
  }

  /// `SlotEnds::at` for a register of particles.
  CREDENT_FN I32 ends_at(const SlotEnds& plan, std::int64_t item) const {
    const I32 running = load(args_.ladder.running + item);
    const auto position =
        native::fma(__builtin_convertvector(running, native::F32), native::broadcast(plan.own.rate),
                    native::broadcast(plan.own.fraction));
    const I32 slot = __builtin_convertvector(position, I32) + plan.own.first;
    const I32 end = native::broadcast(plan.end);
    return running == plan.units ? end : (slot < end ? slot : end);
  }

  template <bool Whole>
  CREDENT_FN void copy(std::int64_t item, I32 ends, std::int32_t slot) const {
    const I32 wanted = native::lane_numbers() + slot;
    // Each step of the search has its own shifted copy of the ends, which shortens the chain.
    I32 ancestor = native::permute(ends, native::broadcast(words / 2 - 1)) > wanted
                       ? I32{}
                       : native::broadcast(words / 2);
    CREDENT_UNROLL
    for (int step = words / 4; step > 0; step /= 2) {
      const I32 ahead = native::permute(ends, (native::lane_numbers() + step - 1) & (words - 1));
      ancestor = native::permute(ahead, ancestor) > wanted ? ancestor : ancestor + step;
    }
    for (int i = 0; i < shape_.dimension(); ++i) {
      const std::int64_t state = i * args_.target.stride;
      const I32 copies = native::permute(load(args_.source + state + item), ancestor);
      float* target = args_.target.states + state + slot;
      if constexpr (Whole) {
        __builtin_memcpy(target, &copies, sizeof(copies));
      } else {
        const I32 in_memory = copies;
        __builtin_memcpy(target, &in_memory, (limit_ - slot) * sizeof(float));
      }
    }
  }

  const ResampleSystematic<float> args_;
  S shape_;
  std::int32_t limit_;
};

}  // namespace credent::kernels::CREDENT_TARGET
