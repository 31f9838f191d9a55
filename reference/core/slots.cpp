#include "reference/core/slots.hpp"

namespace benchjit::reference {

Slots::Slots(Walk& walk, const Layout& table) : walk_(walk), table_(table), partners_(walk.partners_in(table)) {
  // Shorter spans would leave too much to the scalar loop at their ends.
  constexpr std::size_t shortest_span = 4 * per_span;
  if (partners_ == nullptr || partners_->has_padding() || walk.size() < shortest_span) return;
  if (per_span % partners_->period() == 0) {
    span_size_ = walk.size();
  } else if (const std::size_t row_length = partners_->elements_per_partner(); row_length >= shortest_span) {
    span_size_ = row_length;
  }
}

}  // namespace benchjit::reference
