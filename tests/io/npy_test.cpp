#include <cmath>
#include <cstring>

#include "tests/io/table_fixture.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Npy = TableFixture;

template <typename Number>
std::string bytes_of(const std::vector<Number>& numbers) {
  std::string bytes(numbers.size() * sizeof(Number), '\0');
  std::memcpy(bytes.data(), numbers.data(), bytes.size());
  return bytes;
}

std::string npy_with(const std::string& dictionary, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size() + 1);
  return std::string("\x93NUMPY") + version + '\0' + length + dictionary + '\n' + data;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                char version = 1) {
  return npy_with("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }", data,
                  version);
}

const std::string six = bytes_of<double>({1, 2, 3, 4, 5, 6});

TEST_F(Npy, ReadsEveryVersion) {
  for (const char version : {1, 2, 3}) {
    const Table table = read(npy("'<f8'", "(3, 2)", six, version));
    EXPECT_EQ(table.columns, (Names{"x0", "x1"}));
    EXPECT_EQ(rows_of(table), (Rows{{1, 2}, {3, 4}, {5, 6}}));
  }
  EXPECT_THAT(refusal(npy("'<f8'", "(3, 2)", six, 4)), HasSubstr("version 4.0"));
}

TEST_F(Npy, ReadsFortranOrderAndKeysInAnyOrder) {
  EXPECT_EQ(rows_of(read(npy_with(R"({"shape":(3L,2L),"fortran_order":True,"descr":"<f8"})", six))),
            (Rows{{1, 4}, {2, 5}, {3, 6}}));
}

TEST_F(Npy, ReadsTheHeaderAsAPythonLiteral) {
  const auto with = [](const std::string& order, const std::string& shape) {
    return npy_with("{'descr':\t'<f8',\n'fortran_order':\n" + order + ",'shape':" + shape + "}",
                    six);
  };
  EXPECT_EQ(rows_of(read(with("True", "(3,\r\n2,)"))), (Rows{{1, 4}, {2, 5}, {3, 6}}));
  EXPECT_THAT(refusal(with("1", "(3, 2)")), HasSubstr("neither True nor False"));
  EXPECT_THAT(refusal(with("False", "(6.5, 2)")), HasSubstr("no valid shape"));
}

TEST_F(Npy, ReadsRealTypesInBothByteOrders) {
  const auto pair = [&](const std::string& type, const std::string& data) {
    return rows_of(read(npy(type, "(1, 2)", data)))[0];
  };
  EXPECT_THAT(pair("'<f4'", bytes_of<float>({1.5, -2})), ElementsAre(1.5, -2));
  EXPECT_THAT(pair("'<f2'", bytes_of<std::uint16_t>({0xBE00, 1})), ElementsAre(-1.5, 0x1p-24));
  EXPECT_THAT(pair("'<i8'", bytes_of<std::int64_t>({-5, 1LL << 40})), ElementsAre(-5, 0x1p40));
  EXPECT_THAT(pair("'>i2'", "\x01\x02\xFF\xFE"), ElementsAre(258, -2));
  EXPECT_THAT(pair("'|u1'", "\xFF\x01"), ElementsAre(255, 1));
}

TEST_F(Npy, TakesAVectorAsOneColumn) {
  EXPECT_EQ(read(npy("'<f8'", "(6,)", six)).values.rows(), 6);
}

TEST_F(Npy, SkipsNanAndRefusesInfinity) {
  EXPECT_THAT(read(npy("'<f8'", "(2, 1)", bytes_of<double>({NAN, 1}))).skipped_rows,
              ElementsAre(0));
  EXPECT_THAT(refusal(npy("'<f8'", "(2, 1)", bytes_of<double>({1, INFINITY}))),
              HasSubstr(R"(t: row 1: column "x0": "inf" is not finite)"));
}

TEST_F(Npy, HasWeightsAndGroups) {
  const Table table = read(npy("'<f8'", "(2, 3)", six), {.weight = "x0", .group = "x2"});
  EXPECT_EQ(rows_of(table), (Rows{{2}, {5}}));
  EXPECT_EQ(table.weights, Eigen::Vector2d(1, 4));
  EXPECT_THAT(table.groups, ElementsAre(0, 1));
}

TEST_F(Npy, RefusesWhatIsNoTableOfRealNumbers) {
  EXPECT_THAT(refusal(npy("'<c16'", "(3, 1)", six)), HasSubstr(R"(type "<c16")"));
  EXPECT_THAT(refusal(npy("'|O'", "(3, 2)", six)), HasSubstr(R"(type "|O")"));
  EXPECT_THAT(refusal(npy("[('a', '<f8')]", "(6,)", six)), HasSubstr("array of records"));
  EXPECT_THAT(refusal(npy("'<f8'", "(1, 3, 2)", six)), HasSubstr("3 dimensions"));
  EXPECT_THAT(refusal(npy("'<f8'", "()", six)), HasSubstr("0 dimensions"));
  EXPECT_THAT(refusal(npy("'<f8'", "(-3, 2)", six)), HasSubstr("no valid shape"));
  EXPECT_THAT(refusal(npy("'<f8'", "(0, 2)", "")), HasSubstr("no rows"));
}

TEST_F(Npy, RefusesDataOfAnotherLengthThanItsShape) {
  EXPECT_THAT(refusal(npy("'<f8'", "(100000000000000, 2)", six)), HasSubstr("ends before"));
  EXPECT_THAT(refusal(npy("'<f8'", "(2, 2)", six)), HasSubstr("more data follows"));
  EXPECT_THAT(refusal(npy("'<f8'", "(3, 2)", six).substr(0, 20)), HasSubstr("cut short"));
}

}  // namespace
}  // namespace credent::test
