#include "reference/core/walk.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace benchjit::reference {
namespace {

// The strips are taken from the last, which is short, and each shape is read again with other values.
TEST(Walk, ABroadcastOperandHasItsCurrentValuesInEveryStrip) {
  const Layout walked = row_major({3, 101, 50});
  for (const Index& dims : {Index{1, 1, 50}, Index{1, 1, 1}, Index{3, 1, 1}, Index{1, 101, 1}, Index{3, 1, 50}}) {
    const Operand operand{0, Type::f32, row_major(dims)};
    std::vector<float> values(static_cast<std::size_t>(operand.layout.size()));
    void* const address = values.data();
    Walker walker;
    for (const float first : {1.0F, 1000.0F}) {
      std::iota(values.begin(), values.end(), first);
      walker.start({&address}, {});
      Walk& walk = walker.walk(walked, 0);
      for (std::int64_t strip = walk.strips().count(); strip-- > 0;) {
        walk.seek(strip);
        Room<double> room;
        const double* read = walk.read(operand, room);
        for (std::size_t i = 0; i < walk.size(); ++i) {
          const Index index = walked.index_of(static_cast<std::int64_t>(walk.strips().start() + i));
          ASSERT_EQ(read[i], values[static_cast<std::size_t>(operand.layout.broadcast_offset_of(index))]);
        }
      }
    }
  }
}

}  // namespace
}  // namespace benchjit::reference
