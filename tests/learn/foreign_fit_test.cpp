#include "host/learn/stream/foreign_fit.hpp"

#include <dlfcn.h>

#include "host/learn/stream/foreign_blocks.hpp"
#include "host/learn/stream/row_sampler.hpp"
#include "host/learn/stream/stored_rows.hpp"
#include "tests/learn/chunked.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {
namespace {

/// Two columns on the device, as two arrays: float32, and float64 from the last row to the first.
class TwoArrays {
 public:
  /// Rounds the first column of `rows` as the device holds it.
  TwoArrays(Context& context, Eigen::MatrixXd& rows)
      : narrow_(context.device(), std::vector<float>(rows.col(0).begin(), rows.col(0).end())),
        wide_(context.device(), std::span(rows.col(1).reverse().eval().data(), rows.rows())),
        views_{
            {{narrow_.data(), kernels::Number::float32, 1, rows.rows(), 1, 0},
             {wide_.data() + rows.rows() - 1, kernels::Number::float64, 1, rows.rows(), -1, 0}}} {
    std::ranges::copy(narrow_.download(), rows.data());
  }

  [[nodiscard]] ForeignRows rows() const { return views_; }

 private:
  kernels::Buffer<float> narrow_;
  kernels::Buffer<double> wide_;
  std::array<kernels::Strided, 2> views_;
};

/// By the emulated GPU so far; 0 if that is not loaded.
std::int64_t downloaded_bytes() {
  void* plugin = dlopen(emulator_plugin().c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (plugin == nullptr) return 0;
  const auto count = reinterpret_cast<std::size_t (*)()>(dlsym(plugin, "credent_downloaded_bytes"));
  const auto bytes = static_cast<std::int64_t>(count());
  dlclose(plugin);
  return bytes;
}

class ForeignFit : public OnDevice {};
CREDENT_ON_EVERY_DEVICE(ForeignFit);

TEST_P(ForeignFit, CountsAndSamplesAsTheHostDoes) {
  RowChunk chunk{cluster_rows(701)};
  // The zeros of the padding lie outside the first column's range.
  chunk.values.col(0).array() += 100;
  const TwoArrays arrays(context(), chunk.values);
  ForeignBlocks blocks(context(), arrays.rows(), 100);
  Census expected;
  const UsableRows usable = expected.add(chunk);
  const Census census = blocks.census().value();
  EXPECT_EQ(census.low, expected.low);
  EXPECT_EQ(census.high, expected.high);
  EXPECT_EQ(census.count(), 701);

  LoneProcess alone;
  for (const int capacity : {40, 300, 701}) {
    RowSampler on_host(2, capacity, 5);
    RowSampler in_place(2, capacity, 5);
    on_host.add(chunk, usable);
    in_place.draw(701, [&](auto positions) { return blocks.pick(positions); });
    const RowChunk wanted = on_host.gather(alone);
    const RowChunk sample = in_place.gather(alone);
    ASSERT_EQ(sample.groups, wanted.groups);
    EXPECT_EQ(sample.values, wanted.values);
    EXPECT_EQ(sample.weights, wanted.weights);
  }
}

TEST_P(ForeignFit, PassesGiveTheSameSumsWhateverIsKept) {
  // Only centring in float64 leaves float32 any digits of the second column.
  Eigen::MatrixXd rows = cluster_rows(700);
  rows.col(1).array() += 1e7;
  const GaussianMixture truth =
      three_clusters().transformed(Eigen::MatrixXd::Identity(2, 2), Eigen::Vector2d(0, 1e7));
  const TwoArrays arrays(context(), rows);
  ForeignBlocks blocks(context(), arrays.rows(), 256);
  const Census census = blocks.census().value();
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    std::vector<std::string> notes;
    const Frame frame(context(), PointSet(rows), {.precision = precision}, notes);
    const GaussianMixture mixture = frame.enter(truth);
    const std::vector<double> expected =
        DeviceRows(context(), frame.enter(rows), Eigen::VectorXd::Ones(700), precision)
            .responsibilities(TermSet(mixture))
            .entries();
    std::optional<std::vector<double>> first;
    for (const int budget : {1 << 20, 7000, 0}) {
      Shelf shelf(budget);
      StoredRows stored(context(), frame, census, shelf, blocks);
      for (int pass = 0; pass < 2; ++pass) {
        const std::vector<double> sums = stored.responsibilities(mixture).entries();
        EXPECT_EQ(sums, first.value_or(sums));
        first = sums;
      }
    }
    // Sums of 700 terms, taken in another order.
    const double rounding = precision == Precision::float32 ? 1e-3 : 1e-10;
    EXPECT_THAT(*first, testing::Pointwise(testing::DoubleNear(rounding), expected));
  }
}

TEST_P(ForeignFit, ScoresLikeTheHostsAndDownloadsOnlyTheSample) {
  Eigen::MatrixXd rows = cluster_rows(270'000);
  const TwoArrays arrays(context(), rows);
  const FitOptions options{.method = FitMethod::em, .init = three_clusters(), .iterations = 1};
  const std::int64_t before = downloaded_bytes();
  const StreamResult result = fit_in_place(context(), arrays.rows(), options).value();
  const std::int64_t bytes = downloaded_bytes() - before;

  const StreamResult expected = fit_chunks({rows}, options);
  EXPECT_EQ(result.stream.rows, rows.rows());
  EXPECT_EQ(result.stream.sample_rows, expected.stream.sample_rows);
  // A fit of the sample alone would be off by 1e-3.
  EXPECT_TRUE(result.fit.mixture.means().isApprox(expected.fit.mixture.means(), 1e-6));
  EXPECT_NEAR(result.fit.summary.training_nll, mean_nll(expected.fit.mixture, rows), 1e-5);
  if (GetParam().name != emulated_device().name) return;
  // A row of the sample costs its two cells, and 4 bytes of results. Then come the extremes and the
  // sums. The other rows would be 2 MB.
  EXPECT_GT(bytes, 16 * result.stream.sample_rows);
  EXPECT_LT(bytes, 20 * result.stream.sample_rows + 150'000);
}

TEST_P(ForeignFit, GivesUpWhereTheHostMustSeeEveryRow) {
  Eigen::MatrixXd rows = cluster_rows(100);
  EXPECT_FALSE(fit_in_place(context(), TwoArrays(context(), rows).rows(), {}, {.checkpoint = "x"}));
  for (const double cell : {std::nan(""), HUGE_VAL, -1e200}) {
    rows(99, 1) = cell;
    EXPECT_FALSE(fit_in_place(context(), TwoArrays(context(), rows).rows()));
  }
}

}  // namespace
}  // namespace credent::test
