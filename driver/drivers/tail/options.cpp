#include "driver/drivers/tail/options.hpp"

#include "driver/drivers/tail/trial.hpp"
#include "driver/model/fields.hpp"

namespace benchjit::driver {
namespace {

constexpr int max_counts_in_range = 1 << 16;

Spelt<DataType> read_tail_type(std::string_view text) {
  const DataTypeInfo& row = parse_named("type", text, data_type_table);
  return {row.type, std::string(row.name)};
}

struct TailProblem : TailSpec {
  static constexpr std::string_view driver = "tail";

  static std::vector<Field<TailProblem>> fields() {
    return {field<TailProblem>({"dt", "TYPE", "s8,bf16,f32,f64", "The elements' type.", names_of(data_type_table)},
                               &TailSpec::type, read_tail_type),
            choice_field<TailProblem>({"op", "OP", "copy,sum,max", "What is done with the elements."},
                                      &TailSpec::operation, tail_operation_names)};
  }

  static std::vector<TailProblem> parse(std::string_view descriptor) {
    const std::vector<std::string_view> ends = split(descriptor, '-');
    if (ends.size() > 2 || ends[0].empty()) refuse_value("the problem", descriptor, "a count or a range: 13 or 0-129");
    const int first = parse_integer("the count", ends.front(), 0, max_tail_count);
    const int last = parse_integer("the end of the range", ends.back(), first,
                                   std::min(max_tail_count, first + max_counts_in_range - 1));
    std::vector<TailProblem> problems;
    for (int each = first; each <= last; ++each) problems.emplace_back().count = each;
    return problems;
  }

  std::string descriptor() const { return std::to_string(count); }
  std::unique_ptr<Trial> start(TrialContext& context) const { return std::make_unique<TailTrial>(*this, context); }
};

}  // namespace

DriverEntry tail_entry() {
  return {TailProblem::driver,
          "Loads and stores of partial vectors, against an unmapped page",
          "A count of elements, such as 13, or a range of counts, such as 0-129.",
          {"--tail --isa=all 13", "--tail --dt=s8,f32 --op=max 0-129"},
          FieldDriver<TailProblem>::create};
}

}  // namespace benchjit::driver
