#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <random>

#include "credent/io/csv_writer.hpp"
#include "credent/io/output_file.hpp"
#include "tests/io/table_fixture.hpp"

namespace credent::test {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

using Output = TableFixture;

void replace(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

TEST_F(Output, ReplacesItsTargetOnlyOnCommit) {
  OutputFile file(save("out", "old"));
  EXPECT_EQ(files(), Names{"out"});
  file.write("new");
  EXPECT_EQ(load("out"), "old");
  file.commit();
  EXPECT_EQ(load("out"), "new");
  EXPECT_EQ(files(), Names{"out"});
}

TEST_F(Output, LeavesNothingWithoutCommit) {
  OutputFile("out").write("new");
  EXPECT_EQ(files(), Names{});
}

TEST_F(Output, KeepsPermissions) {
  fs::permissions(save("out", "old"), fs::perms::owner_read | fs::perms::owner_write);
  replace("out", "new");
  EXPECT_EQ(fs::status("out").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Output, WritesThroughALinkEvenIfItDangles) {
  fs::create_directory("folder");
  fs::create_symlink("target", "folder/link");
  replace("folder/link", "new");
  EXPECT_TRUE(fs::is_symlink("folder/link"));
  EXPECT_EQ(load("folder/target"), "new");
}

TEST_F(Output, WritesIntoAPipe) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
  replace("pipe", "new");
  std::string bytes(3, '\0');
  EXPECT_EQ(::read(reader, bytes.data(), bytes.size()), 3);
  EXPECT_EQ(bytes, "new");
  EXPECT_TRUE(fs::is_fifo("pipe"));
  close(reader);
}

TEST_F(Output, RefusesAnUnwritablePathAtOnce) {
  fs::create_symlink("loop", "loop");
  const auto refusal_for = [](const char* path) {
    return refusal_of([&] { return OutputFile(path); });
  };
  EXPECT_THAT(refusal_for("absent/out"), HasSubstr("absent/out: cannot write: No such file"));
  EXPECT_THAT(refusal_for("loop"), HasSubstr("loop: cannot write"));
  EXPECT_THAT(refusal_for("."), HasSubstr("is a folder"));
}

TEST_F(Output, ReportsAFullDisk) {
  EXPECT_THAT([] { replace("/dev/full", "new"); },
              ::testing::ThrowsMessage<Error>(HasSubstr("No space left")));
}

TEST_F(Output, CsvReadsBackBitForBit) {
  const Names columns = {"plain", "a, \"b\"", "=1+1", "2020", "#", "NA"};
  Eigen::MatrixXd values = Eigen::MatrixXd::Random(40'000, 6);
  values.row(0) << 0.1, -2, 1e22, 5e-324, -1.7976931348623157e308, 1.0 / 3;
  values.row(2) = values.row(1) = values.row(0);
  OutputFile file("t.csv");
  write_csv_header(file, columns);
  write_csv_rows(executor_, file, values);
  file.commit();

  EXPECT_THAT(load("t.csv"), ::testing::StartsWith(R"(plain,"a, ""b""","'=1+1","'2020","#","'NA")"
                                                   "\n0.1,-2,1e+22,5e-324,"));
  const Table table = read_table(executor_, {"t.csv"});
  EXPECT_EQ(table.columns, columns);
  EXPECT_TRUE(table.values == values);
}

TEST_F(Output, SpellsNumbersAsFmtDoes) {
  std::mt19937_64 random(3);
  std::normal_distribution<double> normal;
  std::vector<double> values = {
      0, NAN, INFINITY, 5e-324, 2.2250738585072014e-308, 9007199254740993.0};
  for (int power = -323; power <= 308; ++power) {
    for (const double value : {std::pow(10.0, power), std::ldexp(1.0, 3 * power)}) {
      values.insert(values.end(),
                    {std::nextafter(value, 0), value, std::nextafter(value, INFINITY)});
    }
  }
  for (int i = 0; i < 20'000; ++i) {
    const double scale = std::pow(10.0, i % 24 - 6);
    // Short binary fractions make ties, and short decimal ones end in zeros.
    values.insert(values.end(), {std::bit_cast<double>(random()), normal(random) * scale,
                                 std::ldexp(random() >> (11 + i % 50), i % 61 - 50),
                                 std::round(normal(random) * 1000) / scale});
  }
  Eigen::MatrixXd rows(values.size(), 2);
  rows.col(0) = Eigen::VectorXd::Map(values.data(), rows.rows());
  rows.col(1) = -rows.col(0);
  OutputFile file("t.csv");
  write_csv_rows(executor_, file, rows);
  file.commit();

  std::ifstream lines("t.csv");
  std::string line;
  for (const double value : values) {
    std::getline(lines, line);
    ASSERT_EQ(line, fmt::format("{},{}", value, -value));
  }
}

TEST_F(Output, WritesLabelsAmongNumbers) {
  const std::vector<Names> labels = {{}, {"a,b", "7", std::string(100, 'x')}};
  OutputFile file("t.csv");
  write_csv_rows(executor_, file, Eigen::MatrixXd{{0.5, 0, 1}, {0.5, 1, 1}, {2, NAN, 1}, {3, 2, 0}},
                 labels);
  file.commit();
  EXPECT_EQ(load("t.csv"), "0.5,\"a,b\",1\n0.5,7,1\n2,nan,1\n3," + labels[1][2] + ",0\n");
}

}  // namespace
}  // namespace credent::test
