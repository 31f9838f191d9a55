// A driver's options, each declared once, for parsing, help, the order of problems and their repro lines.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/base/limits.hpp"
#include "driver/base/text.hpp"
#include "driver/base/values.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

// One item of an option's list, and how a repro line spells it.
template <class T>
struct Spelt {
  T value;
  std::string text;
};

// Reads an item. Throws std::invalid_argument, saying what would be right.
template <class T>
using Reader = std::function<Spelt<T>(std::string_view)>;

// When a problem's description has the option.
enum class Shown : std::uint8_t {
  unless_default,  // A repro line leaves its default out, but the JSON and --canonical show it.
  always,
  when_set,        // Left out everywhere at its default.
  in_timing_line,  // Only in the timing line, since the option only changes the descriptor.
};

struct Listing {
  Shown shown = Shown::unless_default;
  bool varies_fastest = false;  // Otherwise, the later an option is declared, the faster it varies.
};

template <class Spec>
struct Field {
  struct Item {
    std::string text;
    std::function<void(Spec&)> assign;
  };

  Option option;
  std::function<Item(std::string_view)> read;
  Listing listing{};
  // For an option whose values depend on the descriptor. It gets the descriptor's Spec with one item assigned, and
  // returns the item to use instead, or nothing to drop it.
  std::function<std::optional<std::string_view>(const Spec&)> restrict {};
  // True if the other options make this one meaningless. Its list then gives only one problem, which doesn't show it.
  bool (*is_moot)(const Spec&) = nullptr;
};

template <class Spec, class Owner, class T>
Field<Spec> field(Option option, T Owner::*member, std::type_identity_t<Reader<T>> reader, Listing listing = {}) {
  const auto read = [member, reader = std::move(reader)](std::string_view text) -> typename Field<Spec>::Item {
    Spelt<T> item = reader(text);
    return {std::move(item.text), [member, value = std::move(item.value)](Spec& spec) { spec.*member = value; }};
  };
  return {std::move(option), read, listing};
}

// For names from a table, which must outlive the reader. A value is spelt by its first name.
template <class T, std::size_t size>
Reader<T> choice_reader(std::string_view what, const std::array<Choice<T>, size>& table) {
  return [what, &table](std::string_view text) {
    const T value = parse_named(what, text, table).value;
    return Spelt<T>{value, std::string(name_in(table, value))};
  };
}

template <class Spec, class Owner, class T, std::size_t size>
Field<Spec> choice_field(Option option, T Owner::*member, const std::array<Choice<T>, size>& table,
                         Listing listing = {}) {
  const std::string_view what = option.name;
  option.choices = names_of(table);
  return field<Spec>(std::move(option), member, choice_reader(what, table), listing);
}

// Expands each descriptor to the product of its fields' lists. A `Spec` is one problem as plain values, and has:
//
//   static constexpr std::string_view driver;
//   static std::vector<Field<Spec>> fields();                   in the order of a repro line
//   static std::vector<Spec> parse(std::string_view);           what a descriptor sets
//   static std::string draw(Chance&);                           a random descriptor
//   std::string descriptor() const;                             and optionally name()
//   std::uint64_t work() const;                                 throws std::invalid_argument for bad input
//   std::unique_ptr<Trial> start(TrialContext&) const;
//   Pieces pieces() const;                                      optionally, where a descriptor can set `sweep`
//   void respell(std::vector<OptionValue>&) const;              optionally, where one option sets another
//   bool has_weights() const;                                   optionally
//   std::string reference_function;                             optionally
//   timing_line_fields() const;                                 optionally, as in a Description
template <class Spec>
class FieldDriver : public Driver {
 public:
  static std::unique_ptr<Driver> create() { return std::make_unique<FieldDriver>(); }

  std::vector<Option> options() override {
    std::vector<Option> options;
    for (std::size_t place = 0; place < fields().size(); ++place) {
      Option& option = options.emplace_back(fields()[place].option);
      option.takes_list = true;
      option.set = [this, place](std::string_view text) {
        columns_[place] = read_column(fields()[place], text);
        shared_columns_.reset();
      };
    }
    return options;
  }

  void expand(std::string_view descriptor, const ProblemSink& sink) const override {
    if (!shared_columns_) shared_columns_ = std::make_shared<const Columns>(columns_);
    for (Spec& spec : Spec::parse(descriptor)) {
      auto columns = restricted(spec);
      walk_grid(std::make_shared<const Grid>(Grid{std::move(spec), std::move(columns)}), sink);
    }
  }

  std::string draw_descriptor(Chance& chance) const override { return Spec::draw(chance); }
  void validate_descriptor(std::string_view descriptor) const override { Spec::parse(descriptor); }

 private:
  using Item = typename Field<Spec>::Item;
  using Column = std::shared_ptr<const std::vector<Item>>;
  using Columns = std::vector<Column>;

  // A few descriptors can expand to very many problems. To save memory, each problem is only an index into this grid of
  // all the combinations.
  struct Grid {
    Spec described;
    std::shared_ptr<const Columns> columns;

    // Calls `visit(place, item)` for each field.
    template <class Visit>
    void for_each_item(std::size_t number, const Visit& visit) const {
      for (const std::size_t place : fastest_first()) {
        const std::vector<Item>& items = *(*columns)[place];
        visit(place, items[items.size() == 1 ? 0 : number % items.size()]);
        if (items.size() > 1) number /= items.size();
      }
    }

    Spec spec(std::size_t number) const {
      Spec whole = described;
      for_each_item(number, [&](std::size_t, const Item& item) { item.assign(whole); });
      return whole;
    }

    bool repeats_another(std::size_t number) const {
      bool repeats = false;
      for_each_item(number, [&](std::size_t place, const Item& item) {
        const auto is_moot = fields()[place].is_moot;
        repeats |= is_moot != nullptr && &item != (*columns)[place]->data() && is_moot(spec(number));
      });
      return repeats;
    }
  };

  class GridProblem final : public Problem {
   public:
    GridProblem(std::shared_ptr<const Grid> grid, std::size_t number)
        : grid_(std::move(grid)), number_(number), work_(grid_->spec(number).work()) {}

    std::uint64_t work() const override { return work_; }
    std::unique_ptr<Trial> start(TrialContext& context) const override { return grid_->spec(number_).start(context); }

    Pieces pieces() const override {
      if constexpr (requires { grid_->described.pieces(); }) {
        if (grid_->described.sweep) return grid_->spec(number_).pieces();
      }
      return {};
    }

    bool has_weights() const override {
      if constexpr (requires { grid_->described.has_weights(); }) return grid_->spec(number_).has_weights();
      return false;
    }

    std::string reference_function() const override {
      if constexpr (requires { grid_->described.reference_function; }) return grid_->spec(number_).reference_function;
      return "";
    }

    Description describe() const override {
      const Spec spec = grid_->spec(number_);
      Description description{Spec::driver, {}, spec.descriptor(), {}};
      if constexpr (requires { spec.name(); }) description.name = spec.name();
      if constexpr (requires { spec.timing_line_fields(); }) description.timing_line_fields = spec.timing_line_fields();
      std::vector<const Item*> items(fields().size());
      grid_->for_each_item(number_, [&](std::size_t place, const Item& item) { items[place] = &item; });
      description.options.reserve(items.size());
      for (std::size_t place = 0; place < items.size(); ++place) {
        if (fields()[place].is_moot != nullptr && fields()[place].is_moot(spec)) continue;
        const Shown shown = fields()[place].listing.shown;
        const bool is_default = shown != Shown::always && items[place]->text == default_texts()[place];
        if (shown == Shown::in_timing_line) {
          description.timing_line_fields.emplace_back(fields()[place].option.name, items[place]->text);
        } else if (shown != Shown::when_set || !is_default) {
          description.options.push_back({fields()[place].option.name, items[place]->text, is_default});
        }
      }
      if constexpr (requires { spec.respell(description.options); }) spec.respell(description.options);
      return description;
    }

   private:
    std::shared_ptr<const Grid> grid_;
    std::size_t number_;
    std::uint64_t work_;
  };

  static const std::vector<Field<Spec>>& fields() {
    static const std::vector<Field<Spec>> all = Spec::fields();
    return all;
  }

  static const std::vector<std::size_t>& fastest_first() {
    static const auto places = [] {
      std::vector<std::size_t> order(fields().size());
      std::iota(order.rbegin(), order.rend(), 0);
      std::stable_partition(order.begin(), order.end(),
                            [](std::size_t place) { return fields()[place].listing.varies_fastest; });
      return order;
    }();
    return places;
  }

  // Each field's default, as a repro line spells it. None if the default is a list, since no one problem has that.
  static const std::vector<std::optional<std::string>>& default_texts() {
    static const auto texts = each_of(fields(), [](const Field<Spec>& each) {
      const Column column = read_column(each, each.option.default_value);
      return column->size() == 1 ? std::optional(column->front().text) : std::nullopt;
    });
    return texts;
  }

  // If the default is empty, an item may be empty too: `--flags=,G`.
  static Column read_column(const Field<Spec>& field, std::string_view text) {
    const auto items = field.option.default_value.empty() ? split(text, ',') : split_list(text);
    return std::make_shared<const std::vector<Item>>(
        each_of(items, [&](std::string_view item) { return field.read(trimmed(item)); }));
  }

  std::shared_ptr<const Columns> restricted(const Spec& described) const {
    std::shared_ptr<const Columns> columns = shared_columns_;
    for (std::size_t place = 0; place < fields().size(); ++place) {
      const Field<Spec>& field = fields()[place];
      if (!field.restrict) continue;
      std::vector<Item> kept;
      for (const Item& item : *columns_[place]) {
        Spec spec = described;
        item.assign(spec);
        const std::optional<std::string_view> text = field.restrict(spec);
        if (text && std::ranges::find(kept, *text, &Item::text) == kept.end()) kept.push_back(field.read(*text));
      }
      Columns changed = *columns;
      changed[place] = std::make_shared<const std::vector<Item>>(std::move(kept));
      columns = std::make_shared<const Columns>(std::move(changed));
    }
    return columns;
  }

  static void walk_grid(const std::shared_ptr<const Grid>& grid, const ProblemSink& sink) {
    double product = 1;  // An integer could overflow.
    for (const Column& column : *grid->columns) product *= static_cast<double>(column->size());
    if (product > limits::problems) {
      reject("the lists of its options multiply to {:.0f}, which is more problems than the limit of {}", product,
             limits::problems);
    }
    const auto count = static_cast<std::size_t>(product);
    for (std::size_t number = 0; number < count; ++number) {
      if (!grid->repeats_another(number)) sink(std::make_unique<GridProblem>(grid, number));
    }
  }

  Columns columns_ = Columns(fields().size());
  // A copy of `columns_`, made when a descriptor first needs it.
  mutable std::shared_ptr<const Columns> shared_columns_;
};

}  // namespace benchjit::driver
