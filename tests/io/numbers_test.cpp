// Long tables of numbers, which the reader takes by its quick paths.

#include <bit>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <tuple>

#include "tests/io/table_fixture.hpp"

namespace credent::test {
namespace {

using ::testing::StartsWith;
using Numbers = TableFixture;

std::string repeated(const std::string& line, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += line;
  return text;
}

TEST_F(Numbers, HaveTheBitsThatStrtodGives) {
  std::mt19937 random(1);
  const auto digits = [&](int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += "0123456789099"[random() % 13];
    return text;
  };
  std::vector<std::string> cells = {"0", "-0.0", "0.000000000000000000", "9007199.254740993"};
  const std::vector<std::string> exponents = {"",   "",      "",     "E-12", "e+03", "e-01",
                                              "e5", "e-123", "e+99", "",     ""};
  for (int whole = 0; whole <= 17; ++whole) {
    for (int fraction = whole == 0 ? 1 : 0; fraction <= 26; ++fraction) {
      for (int i = 0; i < 120; ++i) {
        const std::string mark = fraction > 0 || i % 5 == 0 ? "." : "";
        cells.push_back((i % 2 == 0 ? "-" : "") + digits(whole) + mark + digits(fraction) +
                        exponents[i % exponents.size()]);
      }
    }
  }
  for (const std::string lead : {"", "text,"}) {
    std::string text = lead + "a\n";
    for (const std::string& cell : cells) text += lead + cell + '\n';
    const Table table = read(text, {.format = {.separator = ',', .decimal = '.'}});
    ASSERT_EQ(table.values.rows(), std::ssize(cells));
    for (Eigen::Index i = 0; i < table.values.rows(); ++i) {
      ASSERT_EQ(std::bit_cast<std::uint64_t>(table.values(i, 0)),
                std::bit_cast<std::uint64_t>(std::strtod(cells[i].c_str(), nullptr)))
          << cells[i];
    }
  }
}

TEST_F(Numbers, AreReadAlikeInPlainRowsAndOthers) {
  const Names cells = {"1",       "-2.5",    "12345678",  "-.5",    "7.",     "1.2.3", ".",
                       "-",       "",        " ",         " 3 ",    "\"4\"",  "\"\"",  "\" 5\"",
                       "\"\t5\"", "\"6,7\"", "\"8\"\"\"", "\"9\" ", "a\"b\"", "NA",    "nan",
                       "(1)",     "1e",      "#",         "\t1",    "1é"};
  std::mt19937 random(2);
  for (const char separator : {',', '\t', ' '}) {
    for (int trial = 0; trial < 300; ++trial) {
      const auto cell = [&] { return cells[random() % (random() % 2 == 0 ? 5 : cells.size())]; };
      const std::string sound = std::string("1") + separator + "2" + separator + "3\n";
      const std::string above =
          std::string("a") + separator + "b" + separator + "c\n" + repeated(sound, 3);
      const std::string row = cell() + separator + cell() + separator + cell();
      const auto outcome = [&](const std::string& text) {
        const TableOptions options{.columns = {"a", "c"},
                                   .group = "b",
                                   .format = {.separator = separator, .decimal = '.', .header = 1}};
        std::filesystem::remove("t");  // Overwriting a file waits for the disk.
        try {
          const Table table = read(text, options);
          return ::testing::PrintToString(std::tuple(rows_of(table), table.groups, table.notes));
        } catch (const InvalidArgument& error) {
          return std::string(error.what());
        }
      };
      // A last row without a line end is never plain, and blank lines put the end out of sight.
      ASSERT_EQ(outcome(above + row + std::string(60, '\n')), outcome(above + row)) << row;
    }
  }
}

TEST_F(Numbers, AreFoundByNameInAWideTable) {
  std::string names = "Twin,TWIN";
  std::string row = "0,0";
  Names wanted;
  for (int j = 0; j < 3000; ++j) {
    names += ",Größe" + std::to_string(j);
    row += "," + std::to_string(j - 7);
    wanted.insert(wanted.begin(), (j % 2 == 0 ? "Größe" : "GRÖßE") + std::to_string(j));
  }
  const std::string text = names + '\n' + repeated(row + '\n', 3);
  EXPECT_EQ(read(text, {.columns = wanted}).values.row(2),
            Eigen::RowVectorXd::LinSpaced(3000, 2992, -7));
  wanted.emplace_back("twin");
  EXPECT_THAT(refusal(text, {.columns = wanted}), StartsWith("t: columns 1 and 2 are both named"));
}

TEST_F(Numbers, KeepTheirLinesInMessages) {
  const std::string rows = repeated("1.5,2\n", 300'000);
  const auto with = [&](const std::string& line) { return "a,w\n" + rows + line + rows; };
  EXPECT_THAT(refusal(with("1e999,2\n")), StartsWith(R"(t:300002: column "a": "1e999" is not)"));
  EXPECT_THAT(refusal(with("1,2x\n")), StartsWith(R"(t:300002: column "w": "2x" is not a)"));
  EXPECT_THAT(refusal(with("1,2,3\n")), StartsWith("t:300002: column 3: the row has 3 cells"));
  EXPECT_THAT(refusal(with("1,-2.0\n"), {.weight = "w"}),
              StartsWith(R"(t:300002: column "w": "-2.0" is negative)"));
  EXPECT_EQ(read(with("nan,2\n")).skipped_rows, std::vector<std::int64_t>{300'000});
}

TEST_F(Numbers, DoNotRunAcrossASeparatorThatIsTheDecimalMark) {
  const Table table = read("a,b\n\"1,5\",2\n" + repeated("3,4\n", 50));
  EXPECT_EQ(rows_of(table)[0], (std::vector{1.5, 2.0}));
  EXPECT_EQ(rows_of(table)[20], (std::vector{3.0, 4.0}));
}

}  // namespace
}  // namespace credent::test
