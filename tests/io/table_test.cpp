#include <zlib.h>

#include "tests/io/table_fixture.hpp"

namespace credent::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Tables = TableFixture;

/// Several blocks of the reader. Row i is (i, i + 0.5) and takes two lines.
constexpr int long_rows = 70'000;
std::string long_table() {
  std::string text = "a,note,b\r\n";
  for (int row = 0; row < long_rows; ++row) {
    text += std::to_string(row) + ",\"one,\r\n\"\"two\"\"\"," + std::to_string(row) + ".5\r\n";
  }
  return text;
}

std::string save_gzip(const std::string& path, std::string_view text) {
  gzFile file = gzopen(path.c_str(), "wb1");
  gzfwrite(text.data(), 1, text.size(), file);
  gzclose(file);
  return path;
}

TEST_F(Tables, ChoosesColumnsInAnyOrderAndCase) {
  const Table table = read("Höhe,b,C\n1,2,3\n", {.columns = {"c", "HÖHE"}});
  EXPECT_EQ(table.columns, (Names{"C", "Höhe"}));
  EXPECT_EQ(rows_of(table), (Rows{{3, 1}}));
}

TEST_F(Tables, PrefersTheExactCase) {
  EXPECT_EQ(rows_of(read("t,T\n1,2\n", {.columns = {"T"}})), Rows{{2}});
  EXPECT_THAT(refusal("Ab,aB\n1,2\n", {.columns = {"ab"}}), HasSubstr("both named"));
}

TEST_F(Tables, ListsItsColumnsWhenOneIsMissing) {
  EXPECT_EQ(refusal("a,b\n1,2\n", {.columns = {"c"}}), R"(t: no column "c"; it has "a", "b")");
  EXPECT_THAT(refusal("a,b\n1,2\n", {.columns = {"a", "A"}}), HasSubstr("asked for twice"));
}

TEST_F(Tables, PutsLeadingColumnsFirst) {
  EXPECT_EQ(read("a,b,c\n1,2,3\n", {.leading = {"C"}}).columns, (Names{"c", "a", "b"}));
  EXPECT_EQ(rows_of(read("a,b,c\n1,2,3\n", {.columns = {"b", "c"}, .leading = {"c"}})),
            (Rows{{3, 2}}));
  EXPECT_THAT(refusal("a,b\n1,2\n", {.weight = "a", .leading = {"a"}}), HasSubstr("the weight"));
}

TEST_F(Tables, KeepsEmptyCellsOnRequest) {
  Table table =
      read("a,b,w\n1,,1\n,2,1\n,,1\n3,4,\n5,6,1\n", {.weight = "w", .keep_missing = true});
  table.values = table.values.array().isNaN().select(-1, table.values);
  EXPECT_EQ(rows_of(table), (Rows{{1, -1}, {-1, 2}, {5, 6}}));
  EXPECT_EQ(table.skipped_rows, (std::vector<std::int64_t>{2, 3}));
}

TEST_F(Tables, MatchesByPositionOnlyWithoutNames) {
  const TableOptions options{.columns = {"p", "q"}, .by_position = true};
  EXPECT_EQ(rows_of(read("1,2\n", options)), (Rows{{1, 2}}));
  EXPECT_THAT(refusal("1,2,3\n", options), HasSubstr(R"(no column "p")"));
  EXPECT_THAT(refusal("a,b\n1,2\n", options), HasSubstr(R"(no column "p")"));
}

TEST_F(Tables, NamesTheTextColumnsThatItLeavesOut) {
  const Table table = read("a,town,empty\n1,Ulm,\n2,7,\n3,Kiel,\n");
  EXPECT_EQ(table.columns, Names{"a"});
  EXPECT_EQ(table.ignored_columns, (Names{"town", "empty"}));
  EXPECT_THAT(table.notes, Contains(HasSubstr(R"("town", "empty")")));
}

TEST_F(Tables, RefusesTextOnlyInColumnsThatAreUsed) {
  const std::string text = "a,b\n1,2\n3,x\n5,\n";
  EXPECT_EQ(rows_of(read(text, {.columns = {"a"}})), (Rows{{1}, {3}, {5}}));
  EXPECT_THAT(refusal("a,b\n1,x\n", {.columns = {"b"}}), StartsWith(R"(t:2: column "b")"));
}

TEST_F(Tables, SkipsAndCountsRowsThatLackAValue) {
  const Table table = read("a,b\n1,\n2,3\nNA,4\n#N/A,5\n6,nan\n7,8\n");
  EXPECT_EQ(rows_of(table), (Rows{{2, 3}, {7, 8}}));
  EXPECT_THAT(table.skipped_rows, ElementsAre(0, 2, 3, 4));
  EXPECT_THAT(table.notes, Contains(HasSubstr("skipped 4 of 6 rows")));
}

TEST_F(Tables, KeepsWeightsAndGroupsApartFromTheColumns) {
  const Table table =
      read("site,a,w\nUlm,1,2\nKiel,3,0\nUlm,5,\nUlm,7,0.5\n", {.weight = "W", .group = "site"});
  EXPECT_EQ(rows_of(table), (Rows{{1}, {3}, {7}}));
  EXPECT_EQ(table.weights, Eigen::Vector3d(2, 0, 0.5));
  EXPECT_THAT(table.groups, ElementsAre(0, 1, 0));
}

TEST_F(Tables, NamesTheLineOfANegativeWeight) {
  EXPECT_THAT(refusal("a,w\n-1,1\n2,-3\n", {.weight = "w"}),
              StartsWith(R"(t:3: column "w": "-3" is negative)"));
}

TEST_F(Tables, JoinsFilesWhoseColumnsComeInAnotherOrder) {
  const Table table = read_table(
      executor_,
      {save("one", "a,b,g\n1,2,x\n,0,x\n3,4,y\n"), save("two", "G;B;A\ny;;0\nz;6,5;5\ny;8;7\n")},
      {.group = "g"});
  EXPECT_EQ(rows_of(table), (Rows{{1, 2}, {3, 4}, {5, 6.5}, {7, 8}}));
  EXPECT_THAT(table.files(), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(table.groups, ElementsAre(0, 1, 2, 1));
  EXPECT_THAT(table.skipped_rows, ElementsAre(1, 3));
}

TEST_F(Tables, NamesTheFileThatLacksAColumn) {
  const Names paths = {save("one", "a,b\n1,2\n"), save("two", "a,c\n1,2\n")};
  EXPECT_THAT(refusal_of([&] { return read_table(executor_, paths); }),
              StartsWith(R"(two: no column "b")"));
}

TEST_F(Tables, ReadsALongGzippedFileAcrossItsBlocks) {
  const Table table = read_table(executor_, {save_gzip("t.gz", long_table())});
  ASSERT_EQ(table.values.rows(), long_rows);
  for (int row = 0; row < long_rows; ++row) {
    ASSERT_EQ(table.values(row, 0), row);
    ASSERT_EQ(table.values(row, 1), row + 0.5);
  }
}

TEST_F(Tables, NamesTheLineOfAFaultFarDown) {
  EXPECT_THAT(refusal(long_table() + "1,x,oops\n"),
              StartsWith("t:" + std::to_string(2 * long_rows + 2) + ": column \"b\""));
}

TEST_F(Tables, FindsNumbersInAColumnThatStartsEmpty) {
  std::string text = "a,b\n";
  for (int row = 0; row < 500'000; ++row) text += "1,\n";
  EXPECT_EQ(rows_of(read(text + "2,3\n")), (Rows{{2, 3}}));
}

TEST_F(Tables, RefusesAGzipFileThatIsCutShort) {
  const std::string packed = load(save_gzip("t.gz", "a,b\n1,2\n3,4\n"));
  EXPECT_THAT(refusal(packed.substr(0, packed.size() - 6)), HasSubstr("gzip data is cut short"));
}

TEST_F(Tables, RefusesWhatIsNotAFile) {
  EXPECT_THAT(refusal_of([&] { return read_table(executor_, {"absent"}); }),
              StartsWith("absent: cannot open: No such file"));
  EXPECT_EQ(refusal_of([&] { return read_table(executor_, {"."}); }),
            ".: cannot read: Is a directory");
}

TEST_F(Tables, RefusesMoreThanItsLimits) {
  std::string wide = "1";
  for (int column = 0; column < 10'000; ++column) wide += ",1";
  EXPECT_THAT(refusal(wide), HasSubstr("limit of 10000"));
  EXPECT_THAT(refusal("a,b\n1,2\n3,\"\n" + std::string(40 << 20, 'x')),
              StartsWith("t:3: a row is longer than the limit of 16 MiB"));
}

TEST_F(Tables, ChoosesByNameAmongVeryManyColumns) {
  // The names alone take more than the megabyte by which a layout is usually judged.
  std::string names = "first";
  std::string row = "0,5";
  for (int column = 0; column < 60'000; ++column) {
    names += ";a sensor with the number " + std::to_string(column);
    row += ";123456789,25";
  }
  const std::string text = names + "\n" + row + "\n" + row + "\n";
  EXPECT_EQ(rows_of(read(text, {.columns = {"first"}})), (Rows{{0.5}, {0.5}}));
  EXPECT_THAT(refusal("1" + std::string(1'000'000, ','), {.columns = {"first"}}),
              HasSubstr("limit of 1000000"));
}

TEST_F(Tables, StopsWhenCancelled) {
  Executor executor(1, [](const Progress&) { return false; });
  EXPECT_THROW(static_cast<void>(read_table(executor, {save("t", "1,2\n")})), Cancelled);
}

}  // namespace
}  // namespace credent::test
