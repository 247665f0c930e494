// A system's programs on particles, against closed forms and plain float64.

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "credent/mixture/model.hpp"
#include "host/filter/definition.hpp"
#include "host/filter/program_model.hpp"
#include "kernels/cuda/program_compiler.hpp"
#include "kernels/device.hpp"
#include "tests/filter/example_systems.hpp"
#include "tests/filter/noise_examples.hpp"
#include "tests/filter/random_equations.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using test::misfit;
using test::three_lines;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr double impossible = -std::numeric_limits<double>::infinity();
using std::numbers::pi;

/// Particles on a device, and the stages that act on them.
class Cloud {
 public:
  Cloud(Context& context, const System& system, int tiles = 1)
      : values(system.initial_values()),
        model(make_program_model(context, system)),
        device_(context.device()),
        count_(tiles * kernels::particle_tile),
        origin_(VectorXd::Zero(system.dimension())),
        states_(device_, count_ * origin_.size()),
        likelihoods_(device_, count_) {
    run(*model.prior, {});
  }

  void predict() { run(*model.transition, {}); }

  ArrayXd weigh(const ParticleStage& stage, const std::vector<double>& measured) {
    run(stage, measured);
    return Eigen::ArrayXf::Map(likelihoods_.download().data(), count_).cast<double>();
  }

  /// One row per particle.
  [[nodiscard]] MatrixXd offsets() const {
    return Eigen::MatrixXf::Map(states_.download().data(), count_, origin_.size()).cast<double>();
  }
  [[nodiscard]] MatrixXd states() const { return offsets().rowwise() + origin_.transpose(); }

  VectorXd values;
  ParticleModel model;
  double log_peak = 0;

 private:
  void run(const ParticleStage& stage, const std::vector<double>& measured) {
    std::vector<float> constants(stage.constant_bytes() / sizeof(float) + 1);
    std::vector<long double> bases(origin_.begin(), origin_.end());
    const std::vector<double> grain(bases.size(), 0x1p-20);
    StageOutputs outputs{constants.data(), bases};
    stage.prepare({{values.data(), values.data() + values.size()},
                   measured,
                   {origin_.data(), bases.size()},
                   grain},
                  outputs);
    std::ranges::copy(bases, origin_.begin());
    log_peak = outputs.log_peak;
    const kernels::NoiseKey key{7, step_++};
    const kernels::Buffer<kernels::NoiseKey> device_key(device_, std::span(&key, 1));
    const kernels::Buffer<float> device_constants(device_, constants);
    stage.run({states_.data(), count_, likelihoods_.data(), 0, count_, device_key.data(),
               device_constants.data()});
  }

  kernels::Device& device_;
  std::int64_t count_;
  std::uint64_t step_ = 0;
  VectorXd origin_;
  kernels::Buffer<float> states_;
  kernels::Buffer<float> likelihoods_;
};

double log_normal(double x, double deviation) {
  return -0.5 * x * x / (deviation * deviation) - std::log(deviation * std::sqrt(2 * pi));
}

/// Expects `expected(state)` of each particle. Float32 and a grain of 1e-6 leave about 1e-5 of a
/// whitened residual, whose square doubles that.
template <class Expected>
void expect_logs(const ArrayXd& actual, const MatrixXd& states, const Expected& expected) {
  for (int i = 0; i < actual.size(); ++i) {
    const double wanted = expected(VectorXd(states.row(i)));
    if (wanted == impossible) {
      ASSERT_FALSE(actual[i] > impossible) << states.row(i);
    } else {
      ASSERT_NEAR(actual[i], wanted, 1e-4 * (1 + std::abs(wanted))) << states.row(i);
    }
  }
}

class Programs : public test::OnDevice {
 protected:
  /// A file that lasts as long as the test.
  std::string save(const std::string& name, const std::string& text) {
    files_.push_back(testing::TempDir() + "credent-" + std::to_string(getpid()) + "-" + name);
    std::ofstream(files_.back()) << text;
    return files_.back();
  }
  void TearDown() override {
    for (const std::string& file : files_) std::filesystem::remove(file);
  }

  Context host_{{.device = DeviceChoice::cpu, .threads = 1}};

 private:
  std::vector<std::string> files_;
};
CREDENT_ON_EVERY_DEVICE(Programs);

TEST_P(Programs, MoveParticlesAsTheEquationsSay) {
  const System system = parse_system(R"(states: [a, b, c, d, e, f, g, h, k]
controls: {u: 0.7}
prior: {mean: [1, -2, 3, 0.5, 40, 0, 0, 0, 0], deviation: 1}
transition:
  equations:
    a: b
    b: a
    c: 0.5 * c + 25 * c / (1 + d^2) + 8 * cos(1.2 * t)
    d: max(c - d, 2) - if(a < b + 3, 2 * a, u) + min(b, -u) * if(u, d, 3)
    e: mod(e, 7) + sin(3 * e + t) - wrap(e) / u + 2 / exp(d)
    f: u
    g: hypot(a, b) * atan2(b, c)
    h: hypot(a, b) * atan2(b, c))");
  Cloud cloud(context(), system);
  cloud.values[time_value] = 1.7e9;
  const MatrixXd before = cloud.states();
  cloud.predict();
  const MatrixXd after = cloud.states();
  Evaluator evaluator(system.transition());
  evaluator.set_values(cloud.values.data());
  for (int i = 0; i < before.rows(); ++i) {
    const VectorXd x = before.row(i);
    // Float32 at results of up to 150.
    ASSERT_LT((after.row(i).transpose() - evaluator.mean(x.data())).norm(), 1e-4) << x;
  }
}

TEST_P(Programs, ComputeRandomEquationsAsFloat64Does) {
  test::RandomEquations source(1);
  // A GPU compiles each system.
  for (int trial = options().device == DeviceChoice::cpu ? 300 : 1; trial > 0; --trial) {
    std::string text =
        "states: [x, y, z]\ncontrols: {u: 0.7}\nprior: {mean: [0.3, -2, 5], deviation: 1}\n"
        "transition:\n  equations:\n";
    for (const char* state : {"x", "y", "z"}) {
      text += std::string("    ") + state + ": " + source.next(1 + trial % 4) + "\n";
    }
    const System system = parse_system(text);
    Cloud cloud(context(), system);
    const MatrixXd before = cloud.states();
    cloud.predict();
    const MatrixXd after = cloud.states();
    Evaluator evaluator(system.transition());
    evaluator.set_values(cloud.values.data());
    int wrong = 0;
    for (int i = 0; i < before.rows(); ++i) {
      const VectorXd x = before.row(i);
      const VectorXd& mean = evaluator.mean(x.data());
      wrong += !((after.row(i).transpose() - mean).norm() < 1e-4 * (1 + mean.norm()));
    }
    // A few particles lie within rounding of a jump.
    ASSERT_LE(wrong, 10) << text;
  }
}

TEST_P(Programs, DrawEveryFamilyOfNoise) {
  test::expect_every_family(Cloud(context(), parse_system(test::every_family), 16).states());
}

TEST_P(Programs, GiveEachParticleTheSameDrawsOnEveryDevice) {
  const System system = parse_system(
      "{states: [x, y], prior: [{on: x, deviation: 1}, {lower: 0, upper: 1}], transition: {}}");
  const MatrixXd gaps = Cloud(context(), system, 2).states() - Cloud(host_, system, 2).states();
  // SSE2 rounds otherwise.
  EXPECT_LT(gaps.cwiseAbs().maxCoeff<Eigen::PropagateNaN>(), 1e-5);
}

TEST_P(Programs, DrawFromAndWeighByALearnedModel) {
  const std::string path = save("lines.json", format_model(three_lines()));
  Cloud cloud(context(), parse_system(R"(states: [u, v, w]
prior: {deviation: 1}
transition: {model: )" + path + R"(}
sensors: {both: {model: )" + path + ", outputs: {v: p, w: q}}}"),
              4);
  cloud.predict();
  MatrixXd rows = cloud.states();
  const ConditionalMixture model = conditional(three_lines());
  const auto identity = [](double p) { return p; };
  EXPECT_LT(misfit(cumulative(host_, model, rows).col(0), identity), 2);
  EXPECT_LT(misfit(cumulative(host_, {model.joint(), 2}, rows).col(0), identity), 2);

  for (const std::vector<double>& measured :
       {std::vector{0.5, -0.3}, std::vector{missing, 1.0}, std::vector{-1.0, missing}}) {
    rows.col(1).setConstant(measured[0]);
    rows.col(2).setConstant(measured[1]);
    const ArrayXd error =
        cloud.weigh(*cloud.model.sensors[0], measured) - log_density(host_, model, rows).array();
    // The model's means are rounded to 2^-15 of a deviation, and rows lie up to 8 from them.
    EXPECT_LT(error.abs().maxCoeff<Eigen::PropagateNaN>(), 1e-3);
  }
}

TEST_P(Programs, WeighByCorrelatedNoiseThatDependsOnTheState) {
  Cloud cloud(context(), parse_system(R"(states: [x, y]
angles: [q]
prior: {deviation: 1}
transition: {}
sensors:
  s:
    equations: {p: x, q: y + 3, r: log(x)}
    noise: [{on: r, deviation: 2}, {covariance: [[1 + x^2, 0.6], [0.6, 0.5]]}])"));
  const ParticleStage& sensor = *cloud.model.sensors[0];
  const auto angle = [](const VectorXd& x) { return std::remainder(-3 - x[1] - 3, 2 * pi); };
  expect_logs(cloud.weigh(sensor, {0.4, -3, missing}), cloud.states(), [&](const VectorXd& x) {
    return log_normal(angle(x), std::sqrt(0.5)) +
           log_normal(0.4 - x[0] - 1.2 * angle(x), std::sqrt(0.28 + x[0] * x[0]));
  });
  EXPECT_NEAR(cloud.log_peak, log_normal(0, std::sqrt(0.5)) + log_normal(0, std::sqrt(0.28)),
              1e-12);
  expect_logs(cloud.weigh(sensor, {missing, -3, 1}), cloud.states(), [&](const VectorXd& x) {
    return x[0] < 0 ? impossible
                    : log_normal(angle(x), std::sqrt(0.5)) + log_normal(1 - std::log(x[0]), 2);
  });
}

TEST_P(Programs, WeighByEveryOtherFamily) {
  Model line = three_lines();
  line.mixture = line.mixture.subset({0}).leading(2);
  line.columns.pop_back();
  Cloud cloud(context(), parse_system(R"(states: [x, u]
prior: {deviation: 1}
transition: {}
sensors:
  s:
    equations: {a: x, b: u, flat: x, mixed: x, v: x}
    noise:
      - {on: [a, b], deviation: 2, degrees: 1}
      - {on: flat, lower: -1, upper: 2}
      - {on: mixed, scale: 2, mixture: [{deviation: 1}, {mean: 3, deviation: 0.5}]}
      - model: )" + save("line.json", format_model(line))));
  const auto expect = [&](const std::vector<double>& measured, const auto& expected) {
    expect_logs(cloud.weigh(*cloud.model.sensors[0], measured), cloud.states(), expected);
  };
  expect({1, 2, missing, missing, missing}, [](const VectorXd& x) {
    return -std::log(8 * pi) - 1.5 * std::log(1 + (x - VectorXd{{1, 2}}).squaredNorm() / 4);
  });
  expect({missing, 2, 0.5, missing, missing}, [](const VectorXd& x) {
    const double cauchy = -std::log(2 * pi * (1 + (x[1] - 2) * (x[1] - 2) / 4));
    return std::abs(x[0]) <= 1.5 ? cauchy - std::log(3) : impossible;
  });
  expect({missing, missing, missing, 5, 1}, [](const VectorXd& x) {
    return std::log(std::exp(log_normal(5 - x[0], 2)) / 2 +
                    std::exp(log_normal(-1 - x[0], 1)) / 2) +
           log_normal(1 - x[0] - (1 + 0.5 * (x[1] + 1)), std::sqrt(0.75));
  });
}

TEST_P(Programs, ObeyAMap) {
  const std::string start = "states: [x, y]\nprior: {deviation: 1}\ntransition: {}\nmap: ";
  Cloud formula(context(), parse_system(start + "(x > 0 or y > 1) * (2 + sin(y))"));
  expect_logs(formula.weigh(*formula.model.map, {}), formula.states(), [](const VectorXd& x) {
    return x[0] > 0 || x[1] > 1 ? std::log(2 + std::sin(x[1])) : impossible;
  });
  Cloud raster(context(),
               parse_system(start + "{table: " + save("map.csv", "1,2,0\n4,5,6\n") +
                            ", over: [x, y], origin: [-1, -0.5], resolution: [0.5, 1]}"));
  expect_logs(raster.weigh(*raster.model.map, {}), raster.states(), [](const VectorXd& x) {
    const double column = std::floor(2 * x[0] + 2);
    const double row = std::floor(x[1] + 0.5);
    const bool open = column >= 0 && column < 3 && row >= 0 && row < 2 && (row > 0 || column < 2);
    return open ? std::log(1 + column + 3 * row) : impossible;
  });
}

TEST_P(Programs, GiveTheSameBitsFiveMillionMetresAway) {
  const auto run = [&](double shift) {
    const std::string path = save("shifted.json", format_model(three_lines(shift)));
    const System system = parse_system(R"(states: [x, y, heading]
parameters: {shift: 0}
landmarks: {post: {1: {x: shift + 3.3, y: shift - 1.7}}}
prior: {mean: [shift + 0.1, shift + 0.2, 1], deviation: 0.3}
transition:
  equations:
    x: clamp(x + 0.7 * dt * cos(heading), shift, shift + 0.9)
    y: shift + 0.9 * (y - shift) + 0.7 * dt * sin(heading)
  noise: {deviation: 0.01}
sensors:
  s:
    equations:
      range: hypot(post.x - x, post.y - y)
      east: x
    noise: {deviation: 0.05}
    model: )" + path + R"(
    inputs: {u: y}
map: x < shift + 0.5)",
                                       "system", {{"shift", shift}});
    Cloud cloud(context(), system);
    system.landmarks()[0].select(0, cloud.values.data());
    cloud.predict();
    MatrixXd all(kernels::particle_tile, 5);
    all << cloud.offsets(),
        cloud.weigh(*cloud.model.sensors[0], {3.8, shift + 0.45, shift - 0.3, shift + 0.6}),
        cloud.weigh(*cloud.model.map, {}).exp();
    return all;
  };
  const MatrixXd near = run(0);
  EXPECT_TRUE(near.allFinite());
  EXPECT_EQ((near - run(5e6)).cwiseAbs().colwise().maxCoeff(), Eigen::RowVectorXd::Zero(5));
}

TEST_P(Programs, RefuseASensorWithoutNoise) {
  const System system = parse_system(
      "{states: x, prior: {variance: 1}, transition: {}, "
      "sensors: {s: {equations: {z: x}, noise: {variance: 0}}}}");
  EXPECT_REJECTED(make_program_model(context(), system), R"("z" of sensor "s" has none)");
}

TEST(ProgramSource, HoldsNoTextOrNumberOfTheSystemFile) {
  const auto source = [](const std::string& name, const std::string& number) {
    const System system =
        parse_system("states: " + name + "\nprior: {deviation: 1}\ntransition: {}\nsensors:\n  '" +
                     name + " */ #error': {equations: {'\"; " + name + "': sin(" + number + " * " +
                     name + ")}, noise: {deviation: " + number + "}}");
    return kernels::gpu::program_source(test::programs_of(system)[2].code());
  };
  EXPECT_EQ(source("asm", "1.2345"), source("θ", "77"));
  EXPECT_THAT(source("asm", "1.2345"), testing::Not(testing::ContainsRegex("asm|2345|error")));

  const std::vector<kernels::Instruction> many(kernels::gpu::max_compiled_instructions + 1);
  EXPECT_THROW((void)kernels::gpu::program_source({many.data(), static_cast<int>(many.size())}),
               DeviceError);
}

}  // namespace
}  // namespace credent
