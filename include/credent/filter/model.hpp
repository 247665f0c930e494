#pragma once

// The header for writing a particle filter's model in C++. Only the files that
// `credent_add_model()` compiles can include it, once for each instruction set and for CUDA.
//
// A model is a struct of static members. X is a number for each of several particles, with the
// arithmetic of `kernels/model/value.hpp`; `values` holds what the caller passes to that step.
//
//   static constexpr int states, values;
//   static constexpr int outputs[];          // of each sensor
//
//   template <class X, class Noise>          // noise.normal(k) and noise.uniform(k) give draw k
//   CREDENT_FN static void prior(X* x, const double* values, const Noise& noise);
//   template <class X, class Noise>
//   CREDENT_FN static void transition(X* x, const double* values, const Noise& noise);
//   template <class X>                       // NaN marks a missing entry
//   CREDENT_FN static X log_likelihood(int sensor, const X* x, const double* values,
//                                      const double* measured);
//
// These are optional:
//
//   static constexpr unsigned long long angles;  // bit i is set if state i is an angle
//   template <class X>                           // weighs after the prior and each transition
//   CREDENT_FN static X log_map(const X* x, const double* values);
//   static double log_peak(int sensor, const double* values);  // of a perfect fit, roughly
//
// Mark helper functions CREDENT_FN, and keep the standard library's containers and Eigen out: the
// linker could pick the copy of an inline function that an older processor cannot run.

#if !defined(CREDENT_TARGET)
#error "build this model with credent_add_model(), and include the header that it generates"
#endif

#include "kernels/model/value.hpp"
