#include "driver/drivers/tensor/survey.hpp"

#include "driver/drivers/tensor/team.hpp"

namespace benchjit::driver {
namespace {

// The kind of data outside the special rows. It isn't ordinary if there are post-ops, whose tensors have special
// values.
Data usual_data(const TensorOperation& operation, const Pass& pass) {
  if (pass.purpose == Purpose::given) return Data::given;
  if (pass.data != Data::special_rows) return pass.data;
  return operation.attributes().post_ops.empty() ? Data::ordinary : Data::special_values;
}

}  // namespace

Survey::Survey(const TensorOperation& operation, const Pass& pass, const Buffers& buffers,
               const SpecialRows& special_rows)
    : special_rows_(special_rows), usual_(usual_data(operation, pass)) {
  walker_.start({buffers.tensors.data()}, team_of(default_threads()));
  by_thread_.resize(static_cast<std::size_t>(walker_.threads()));
}

Data Survey::data_at(const reference::Walk& walk, std::size_t place) {
  if (!special_rows_.rows) return usual_;
  // An output such as the gradient of a scale sums over all rows.
  if (!is_broadcast_to(special_rows_.rows->dims(), walk.layout().dims())) return Data::special_rows;
  const auto found = special_rows_.kinds.find(walker_.walk_beside(walk).offset_in(*special_rows_.rows, place));
  return found == special_rows_.kinds.end() ? usual_ : found->second;
}

DataErrors& Survey::entry_for(const reference::Walk& walk, std::size_t place) {
  const auto kind = static_cast<std::size_t>(data_at(walk, place));
  std::optional<DataErrors>& entry = by_thread_[walk.thread()][kind];
  return entry ? *entry : entry.emplace(DataErrors{std::string(data_names[kind].name)});
}

void Survey::add(const reference::Walk& walk, std::size_t place, const Deviation& deviation, bool is_wrong,
                 bool is_nan) {
  const double error = deviation.error == Deviation::too_far ? 0 : deviation.error;
  const auto [size, ulp] = deviation.magnitude;
  // A true value below the least of its type has no digits to compare.
  entry_for(walk, place)
      .add({.data = {},
            .wrong = is_wrong ? 1U : 0U,
            .nan = is_wrong && is_nan ? 1U : 0U,
            .max_abs = error,
            .max_rel = error > 0 && size >= ulp ? error / size : 0,
            .max_ulp = error > 0 ? error / ulp : 0});
}

std::vector<DataErrors> Survey::errors() const {
  std::vector<DataErrors> all;
  for (std::size_t kind = 0; kind < data_names.size(); ++kind) {
    for (const Tally& tally : by_thread_) {
      if (const std::optional<DataErrors>& errors = tally[kind]) add_errors(all, *errors);
    }
  }
  return all;
}

}  // namespace benchjit::driver
