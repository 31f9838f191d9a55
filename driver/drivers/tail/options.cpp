#include "driver/drivers/tail/options.hpp"

#include "driver/drivers/tail/trial.hpp"
#include "driver/model/list_option.hpp"

namespace benchjit::driver {
namespace {

constexpr int max_counts_in_range = 1 << 16;

class TailDriver final : public Driver {
 public:
  std::vector<Option> options() override {
    return {
        list_option({"dt", "TYPE", "s8,bf16,f32,f64", "The elements' type.", names_of(data_type_table)}, types_,
                    [](std::string_view text) { return parse_named("type", text, data_type_table).type; }),
        choice_list_option({"op", "OP", "copy,sum,max", "What is done with the elements."}, operations_,
                           tail_operation_names),
    };
  }

  void expand(std::string_view descriptor, const ProblemSink& sink) const override {
    const std::vector<std::string_view> ends = split(descriptor, '-');
    if (ends.size() > 2 || ends[0].empty()) refuse_value("the problem", descriptor, "a count or a range: 13 or 0-129");
    const int first = parse_integer("the count", ends.front(), 0, max_tail_count);
    const int last = parse_integer("the end of the range", ends.back(), first,
                                   std::min(max_tail_count, first + max_counts_in_range - 1));
    for (int count = first; count <= last; ++count) {
      for (const DataType type : types_) {
        for (const TailOperation operation : operations_) {
          sink(std::make_unique<ToolkitProblem<TailSpec, TailTrial>>(TailSpec{type, operation, count}));
        }
      }
    }
  }

 private:
  std::vector<DataType> types_;
  std::vector<TailOperation> operations_;
};

}  // namespace

DriverEntry tail_entry() {
  return {"tail",
          "Loads and stores of partial vectors, against an unmapped page",
          "A count of elements, such as 13, or a range of counts, such as 0-129.",
          {"--tail --isa=all 13", "--tail --dt=s8,f32 --op=max 0-129"},
          []() -> std::unique_ptr<Driver> { return std::make_unique<TailDriver>(); }};
}

}  // namespace benchjit::driver
