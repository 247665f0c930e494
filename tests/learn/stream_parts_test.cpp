#include "host/core/memory_use.hpp"
#include "host/learn/stream/journal.hpp"
#include "host/learn/stream/stored_rows.hpp"
#include "tests/io/scratch.hpp"
#include "tests/learn/data.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {
namespace {

class StoredBlocks : public OnDevice {};
CREDENT_ON_EVERY_BACK_END(StoredBlocks);

TEST_P(StoredBlocks, GiveTheSameSumsFromMemoryAndFromDisk) {
  const RowChunk chunk{cluster_rows(700), normal_rows(700, 1).cwiseAbs()};
  const PointSet data(chunk.values, chunk.weights);
  std::vector<std::string> notes;
  const Frame frame(context(), data, {}, notes);
  const Sample sample(context(), frame, frame.enter(data.points()), data.weights());
  SampleRows in_one_piece(sample);
  const GaussianMixture mixture = frame.enter(three_clusters());
  const Quadrature widths{Eigen::Vector2d(0.3, 1), Eigen::Vector2d(1, 2)};
  const std::vector<double> expected = in_one_piece.responsibilities(mixture).entries();

  std::optional<std::vector<double>> first;
  for (const auto& [budget, spilled] : {std::pair{1 << 20, 0}, {4000, 700 - 256}, {0, 700}}) {
    Census census;
    Shelf shelf(budget);
    RowStore store(shelf, 2, 256);
    store.add(chunk, census.add(chunk).complete);
    StoredRows rows(context(), frame, census, shelf, store.finish(), {});
    for (int pass = 0; pass < 2; ++pass) {
      const std::vector<double> sums = rows.responsibilities(mixture).entries();
      EXPECT_EQ(sums, first.value_or(sums));
      first = sums;
    }
    EXPECT_EQ(rows.spilled_rows(), spilled);
    // Sums of 700 float32 terms, taken in another order.
    EXPECT_THAT(*first, testing::Pointwise(testing::DoubleNear(1e-3), expected));
    EXPECT_TRUE(rows.gaps(mixture, widths).isApprox(in_one_piece.gaps(mixture, widths), 1e-6));
  }
}

class Checkpoint : public InScratchFolder {
 protected:
  /// Asks for the sums of `questions` in turn, and returns how many the file had.
  static int replayed(const std::string& questions, std::uint64_t digest = 1) {
    Journal journal("c", 0);
    journal.identify(digest);
    for (const char question : questions) {
      const std::array<double, 2> answer{1.0 * question, 1.0 * digest};
      std::array<double, 2> sums{};
      if (journal.replay({&question, 1}, sums)) {
        EXPECT_EQ(sums, answer);
      } else {
        journal.record({&question, 1}, answer);
      }
    }
    return journal.replayed();
  }
};

TEST_F(Checkpoint, AnswersOnlyTheSameQuestionsAboutTheSameRows) {
  EXPECT_EQ(replayed("abc"), 0);
  EXPECT_EQ(replayed("abcd"), 3);
  EXPECT_EQ(replayed("abxd"), 2);
  EXPECT_EQ(replayed("abxd"), 4);
  EXPECT_EQ(replayed("abxd", 2), 0);
}

TEST_F(Checkpoint, IsUsedUpToAnyCutOrDamagedByte) {
  constexpr int header = 19;
  constexpr int record = 24;
  replayed("ab");
  const std::string whole = load("c");
  ASSERT_EQ(whole.size(), header + 2 * record);
  for (int at = 0; at < std::ssize(whole); ++at) {
    save("c", whole.substr(0, at));
    EXPECT_EQ(replayed("ab"), std::max(0, at - header) / record);
    EXPECT_EQ(load("c"), whole);
    if (at < header) continue;
    save("c", whole.substr(0, at) + char(whole[at] ^ 1) + whole.substr(at + 1));
    EXPECT_EQ(replayed("ab"), (at - header) / record);
  }
}

TEST_F(Checkpoint, LeavesOtherFilesAlone) {
  save("c", "x,y\n");
  EXPECT_THAT([] { Journal journal("c"); }, refuses_with("not a checkpoint"));
  remove_checkpoint("c");
  EXPECT_EQ(load("c"), "x,y\n");
}

TEST_F(Checkpoint, ThatCannotBeWrittenIsGivenUp) {
  Journal journal("absent/c", 0);
  journal.record("a", std::array{1.0});
  EXPECT_FALSE(journal.enabled());
  EXPECT_THAT(journal.failure(), testing::HasSubstr("absent/c: cannot write"));
}

using OfferedMemory = InScratchFolder;

TEST_F(OfferedMemory, IsTheLeastOfTheMachineAndItsControlGroups) {
  for (const char* folder : {"proc/self", "sys/fs/cgroup/job/step", "sys/fs/cgroup/memory"}) {
    std::filesystem::create_directories(folder);
  }
  save("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   5000 kB\n");
  EXPECT_EQ(offered_memory("."), 5'120'000);
  save("proc/self/cgroup", "0::/job/step\n");
  save("sys/fs/cgroup/job/step/memory.max", "max\n");
  save("sys/fs/cgroup/job/memory.max", "4000000\n");
  EXPECT_EQ(offered_memory("."), 4'000'000);
  save("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1\n");
  save("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000000\n");
  EXPECT_EQ(offered_memory("."), 3'000'000);
}

}  // namespace
}  // namespace credent::test
