#include <gmock/gmock.h>

#include "benchjit/tensor.hpp"

namespace benchjit {
namespace {

TEST(Tags, XIsTheRemainingDimensionsInOrder) {
  EXPECT_EQ(layout_from_tag("axb", 5), (Layout{{0, 2, 3, 4, 1}, {}}));
  EXPECT_EQ(layout_from_tag("xcab", 4), (Layout{{3, 2, 0, 1}, {}}));
  EXPECT_EQ(layout_from_tag("ABx4b16a2b", 3), (Layout{{0, 1, 2}, {{1, 4}, {0, 16}, {1, 2}}}));
}

TEST(Tags, LettersPastTheRankAreDropped) {
  EXPECT_EQ(layout_from_tag("aBx16b", 1), (Layout{{0}, {}}));
  EXPECT_EQ(layout_from_tag("nhwc", 3), (Layout{{0, 2, 1}, {}}));
}

TEST(Tags, NamedSpellingsMatchTheirLetters) {
  EXPECT_EQ(layout_from_tag("nChw16c", 4), layout_from_tag("aBcd16b", 4));
  EXPECT_EQ(layout_from_tag("ndhwc", 5), layout_from_tag("acdeb", 5));
  EXPECT_EQ(layout_from_tag("chwn", 4), layout_from_tag("bcda", 4));
  EXPECT_EQ(layout_from_tag("hwio", 4), layout_from_tag("cdba", 4));
  EXPECT_EQ(layout_from_tag("NCw16n16c", 3), layout_from_tag("ABc16a16b", 3));
}

TEST(Tags, MalformedOnesAreRefused) {
  for (const char* tag : {"", "16b", "abz", "aab", "axbx", "ab", "aBx", "abx16b", "aBx16", "aBx0b", "aBx16B",
                          "aBx8b-1b", "aBx99999999999b", "aBx16z", "nchwq"}) {
    EXPECT_THROW(layout_from_tag(tag, 3), std::invalid_argument) << tag;
  }
}

}  // namespace
}  // namespace benchjit
