#include "kernels/args/poses.hpp"

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {
namespace {

constexpr int hall_side = 800;
constexpr int room_side = 100;
constexpr int scan_beams = 100;

/// As many particles as there are rows, spread over one of 64 square rooms.
template <int ItemsPerParticle>
struct PoseCase {
  static std::int64_t items(const Problem& problem) {
    return kernels::padded(problem.rows, kernels::particle_tile) * ItemsPerParticle;
  }

  template <class Value>
  static const Value* upload(Workload<float>& work, const std::vector<Value>& values) {
    const std::size_t bytes = std::span(values).size_bytes();
    void* target = work.allocate(static_cast<std::int64_t>(bytes / sizeof(float) + 1));
    work.device().copy_in(target, values.data(), bytes);
    return static_cast<const Value*>(target);
  }

  static kernels::ParticlePass pass(Workload<float>& work, const void* constants) {
    const std::int64_t count = kernels::padded(work.rows().count, kernels::particle_tile);
    Eigen::MatrixXd states = Eigen::MatrixXd::Random(count, kernels::pose_states) * 3;
    states.leftCols(2) = states.leftCols(2).array() * 15 + 3.5 * room_side;
    return {
        const_cast<float*>(work.upload(states)),         count,    work.allocate(count), 0, count,
        upload(work, std::vector<kernels::NoiseKey>(1)), constants};
  }

  /// Its one layer holds the distances to the walls, and also serves as the table of errors.
  static kernels::ByteGrid grid(Workload<float>& work) {
    const auto to_wall = [](int at) { return std::abs(std::remainder(at, room_side)); };
    std::vector<std::uint8_t> bytes(std::size_t{hall_side} * hall_side);
    for (int cell = 0; cell < hall_side * hall_side; ++cell) {
      bytes[cell] = std::fmin(to_wall(cell % hall_side), to_wall(cell / hall_side));
    }
    return {upload(work, bytes), hall_side, hall_side};
  }

  static kernels::ParticlePass scan_pass(Workload<float>& work, float length) {
    struct Scan {
      kernels::ScanConstants constants{scan_beams, 0.01F, 0, 0};
      kernels::Beam beams[scan_beams];
    } scan{};
    for (int b = 0; b < scan_beams; ++b) {
      const float angle = 0.03F * static_cast<float>(b);
      scan.beams[b] = {length * std::cos(angle), length * std::sin(angle), room_side, 0};
    }
    return pass(work, upload(work, std::vector{scan}));
  }
};

constexpr kernels::PoseGaussian small_step{{1, 0, 0.1F}, {{0.5F}, {0, 0.5F}, {0, 0, 0.02F}}};

}  // namespace

template <>
struct Case<kernels::ScatterPoses> : PoseCase<1> {
  static constexpr const char* name = "ScatterPoses";
  static kernels::ScatterPoses<float> args(Workload<float>& work) {
    constexpr std::uint32_t cells = 1 << 18;
    const kernels::ScatterConstants constants{{}, (std::uint64_t{cells} << 32) / work.rows().count};
    return {pass(work, upload(work, std::vector{constants})),
            upload(work, std::vector<std::uint32_t>(cells)), cells};
  }
};

template <>
struct Case<kernels::DrivePoses> : PoseCase<1> {
  static constexpr const char* name = "DrivePoses";
  static kernels::DrivePoses<float> args(Workload<float>& work) {
    return {
        pass(work, upload(work, std::vector{kernels::DriveConstants{small_step, 0.01F, 0.8F}}))};
  }
};

template <>
struct Case<kernels::WeighByField> : PoseCase<scan_beams> {
  static constexpr const char* name = "WeighByField";
  static kernels::WeighByField<float> args(Workload<float>& work) {
    return {scan_pass(work, room_side), grid(work)};
  }
};

template <>
struct Case<kernels::WeighByRays> : PoseCase<scan_beams> {
  static constexpr const char* name = "WeighByRays";
  static kernels::WeighByRays<float> args(Workload<float>& work) {
    return {scan_pass(work, 1), grid(work), 8};
  }
};

template std::vector<KernelCase> family_cases<kernels::PoseKernels>();

}  // namespace credent::bench
