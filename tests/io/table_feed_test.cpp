#include "credent/io/table_feed.hpp"

#include <unistd.h>
#include <zlib.h>

#include <array>
#include <utility>

#include "tests/io/table_fixture.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

/// The pipe stays open, so a reader that waits for more than it needs never returns.
class Feed : public TableFixture {
 protected:
  void SetUp() override {
    TableFixture::SetUp();
    ASSERT_EQ(pipe(ends_.data()), 0);
  }

  void TearDown() override {
    for (const int end : ends_) close(end);
    TableFixture::TearDown();
  }

  [[nodiscard]] std::string pipe_path() const { return "/dev/fd/" + std::to_string(ends_[0]); }
  void send(std::string_view bytes) {
    ASSERT_EQ(write(ends_[1], bytes.data(), bytes.size()), std::ssize(bytes));
  }
  void hang_up() { close(std::exchange(ends_[1], -1)); }

  /// Row after row; empty at the end.
  static std::vector<double> cells(TableFeed& feed) {
    const Eigen::MatrixXd columns = feed.next().value_or(Eigen::MatrixXd()).transpose();
    return {columns.data(), columns.data() + columns.size()};
  }

  std::array<int, 2> ends_{};
};

TEST_F(Feed, GivesEachRowOfAPipeAsItArrives) {
  send("t,y\r\n0,1\r");
  InputFile file(pipe_path());
  TableFeed feed(executor_, file, {}, {"y"});
  EXPECT_EQ(feed.names(), (Names{"t", "y"}));
  feed.select({{{1}, {0}}});
  EXPECT_THAT(cells(feed), ElementsAre(1, 0));
  send("\n1,\r\n# a remark\r\n2,3");
  EXPECT_THAT(cells(feed), ElementsAre(IsNan(), 1));
  send(".5\r\n3,x\r\n");
  EXPECT_THAT(cells(feed), ElementsAre(3.5, 2));
  EXPECT_THAT(refusal_of([&] { return feed.next(); }), HasSubstr(":6: column \"y\""));
}

TEST_F(Feed, NeedsNoMoreThanTheShortestTable) {
  send("7\n");
  InputFile file(pipe_path());
  TableFeed feed(executor_, file, {}, {"y"});
  feed.select({{{0}}});
  EXPECT_THAT(cells(feed), ElementsAre(7));
  send("8");
  hang_up();
  EXPECT_THAT(cells(feed), ElementsAre(8));
  EXPECT_FALSE(feed.next());
}

TEST_F(Feed, UnpacksAPipeAsFarAsItIsFlushedAndGoesOnIntoAJoinedFile) {
  gzFile packed = gzdopen(dup(ends_[1]), "w");
  gzputs(packed, "y\n1\n");
  gzflush(packed, Z_SYNC_FLUSH);
  InputFile file(pipe_path());
  TableFeed feed(executor_, file, {}, {"y"});
  feed.select({{{0}}});
  EXPECT_THAT(cells(feed), ElementsAre(1));
  gzflush(packed, Z_FINISH);
  gzputs(packed, "2\n");
  gzclose(packed);
  EXPECT_THAT(cells(feed), ElementsAre(2));
  hang_up();
  EXPECT_FALSE(feed.next());
}

TEST_F(Feed, CodesIdsAndIgnoresOtherText) {
  InputFile file(save("t", "id,note,y\nnorth,a,1\n,b,2\nNA,c,3\n12,d,4\n"));
  TableFeed feed(executor_, file, {}, {"y"});
  feed.select({{{0, [](const std::string& id) { return id.size(); }}, {2}}});
  EXPECT_THAT(cells(feed), ElementsAre(5, 1, IsNan(), 2, IsNan(), 3, 2, 4));
}

TEST_F(Feed, GivesTheRowsOfAPipeBeforeOneThatIsCutShort) {
  send("t,y\n0,1\n1,2\n2,3\n3");
  hang_up();
  InputFile file(pipe_path());
  TableFeed feed(executor_, file, {}, {"y"});
  feed.select({{{1}}});
  EXPECT_THAT(cells(feed), ElementsAre(1, 2, 3));
  EXPECT_THAT(refusal_of([&] { return feed.next(); }), HasSubstr(":5: column \"y\": the row ends"));
}

TEST_F(Feed, ReadsDatesAsUnixTime) {
  const auto times = [&](const std::string& rows) {
    InputFile file(save("t", "t;y\n" + rows));
    TableFeed feed(executor_, file, {}, {"y"});
    feed.select({{{.position = 0, .dates = true}}});
    return cells(feed);
  };
  // As `date +%s` gives it.
  constexpr double day = 1709164800;
  EXPECT_THAT(times("2024-02-29;1\n2024-02-29 01:02;1\n2024-02-29T00:00:05.25Z;1\n"
                    "2024-02-29 02:00:00,5+02:00;1\n2024-02-28T23:00:00-0130;1\n"
                    "2024-02-29 00:00:01 UTC;1\n1969-12-31;1\n7;1\n"),
              ElementsAre(day, day + 3720, day + 5.25, day + 0.5, day + 1800, day + 1, -86400, 7));
  for (const std::string cell :
       {"2023-02-29", "01-02-2024", "01/02/2024", "2024-02-29 25:00", "2024-02-29 1:00 PM"}) {
    EXPECT_THAT(refusal_of([&] { return times("0;1\n" + cell + ";1\n"); }),
                HasSubstr(":3: column \"t\": \"" + cell + "\" is neither a number nor a date"));
  }
}

TEST_F(Feed, SaysWhenPointsBetweenSemicolonsCouldMarkThousands) {
  InputFile file(save("t", "t;y\n0;1.120\n1;963\n"));
  TableFeed feed(executor_, file, {}, {"y"});
  feed.select({{{1}}});
  EXPECT_THAT(cells(feed), ElementsAre(1.12, 963));
  EXPECT_THAT(feed.take_notes(), ElementsAre(HasSubstr("if they mark thousands, add --decimal")));
}

TEST_F(Feed, TakesEmptyLinesWithinASingleColumnAsMissing) {
  InputFile file(save("t", "y\n1\n\n\"\"\n4\n\n\n"));
  TableFeed feed(executor_, file, {}, {"y"});
  feed.select({.columns = {{0}}, .empty_rows = true});
  EXPECT_THAT(cells(feed), ElementsAre(1, IsNan(), IsNan(), 4));
  EXPECT_THAT(feed.take_notes(), ElementsAre("t: empty lines taken as missing values: 1"));
}

}  // namespace
}  // namespace credent::test
