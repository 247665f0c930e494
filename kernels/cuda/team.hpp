#pragma once

#include <cuda_runtime.h>

#include "kernels/body/qualifiers.hpp"

namespace credent::kernels::gpu {

/// The threads of a block, all of which must make the same calls. Each call has two barriers: after
/// the first, a few threads each combine a group's values; after the second, those are joined.
/// Bodies are also compiled for the host, where these functions must exist but are never called.
template <int Size, int Groups>
struct Team {
  static constexpr int size = Size;

#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
  CREDENT_FN static int rank() { return 0; }
  template <class T>
  CREDENT_FN static T largest(T own) {
    return own;
  }
  template <class T>
  CREDENT_FN static T sum_before(T own) {
    return own;
  }
  template <class T, int Count, class Take>
  CREDENT_FN static void sums(const T (&)[Count], const Take&) {}
#else
  CREDENT_FN static int rank() { return static_cast<int>(threadIdx.x); }

  /// For every thread.
  template <class T>
  CREDENT_FN static T largest(T own) {
    __shared__ T values[Size];
    __shared__ T groups[Groups];
    const auto larger = [](T a, T b) { return a < b ? b : a; };
    values[rank()] = own;
    __syncthreads();
    if (rank() < Groups) {
      for (int other = rank(); other < Size; other += Groups) own = larger(own, values[other]);
      groups[rank()] = own;
    }
    __syncthreads();
    for (int group = 0; group < Groups; ++group) own = larger(own, groups[group]);
    return own;
  }

  /// Of the threads with a lower rank.
  template <class T>
  CREDENT_FN static T sum_before(T own) {
    constexpr int members = Size / Groups;
    __shared__ T values[Groups][members + 1];
    __shared__ T groups[Groups];
    T& mine = values[rank() / members][rank() % members];
    mine = own;
    __syncthreads();
    if (rank() < Groups) {
      T sum = 0;
      for (int member = 0; member < members; ++member) {
        const T value = values[rank()][member];
        values[rank()][member] = sum;
        sum += value;
      }
      groups[rank()] = sum;
    }
    __syncthreads();
    T sum = mine;
    for (int group = 0; group < rank() / members; ++group) sum += groups[group];
    return sum;
  }

  /// Thread n calls `take(n, total)` with the sum of every thread's own[n].
  template <class T, int Count, class Take>
  CREDENT_FN static void sums(const T (&own)[Count], const Take& take) {
    constexpr int groups = Count * Groups <= Size ? Groups : Groups / 2;
    static_assert(Count * groups <= Size);
    // The padding puts the threads of a warp on different banks.
    __shared__ T values[Count][Size + groups];
    __shared__ T shares[Count * groups];
    CREDENT_UNROLL
    for (int n = 0; n < Count; ++n) values[n][rank()] = own[n];
    __syncthreads();
    if (rank() < Count * groups) {
      T sum = 0;
      for (int other = rank() % groups; other < Size; other += groups) {
        sum += values[rank() / groups][other];
      }
      shares[rank()] = sum;
    }
    __syncthreads();
    if (rank() >= Count) return;
    T sum = 0;
    for (int group = 0; group < groups; ++group) sum += shares[rank() * groups + group];
    take(rank(), sum);
  }
#endif
};

}  // namespace credent::kernels::gpu
