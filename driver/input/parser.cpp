#include "driver/input/parser.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "driver/base/limits.hpp"
#include "driver/base/line_reader.hpp"
#include "driver/input/batch_files.hpp"
#include "driver/input/option_set.hpp"
#include "driver/input/tokens.hpp"

namespace benchjit::driver {
namespace {

constexpr std::string_view batch_option = "--batch=";

bool names_batch(std::string_view token) {
  return equal_ignoring_case(token.substr(0, batch_option.size()), batch_option);
}

// Its message has a place already, so the files that include that place let it through.
class PlacedError : public std::runtime_error {
 public:
  // No file means the command line.
  PlacedError(std::string_view file, std::size_t position, std::string_view message)
      : std::runtime_error(file.empty() ? fmt::format("argument {}: {}", position, message)
                                        : fmt::format("{}:{}: {}", file, position, message)) {}
};

class Parser {
 public:
  explicit Parser(const DriverEntry& first_driver) : options_(first_driver) {}

  void read_statement(const Statement& statement, std::string_view file) {
    if (!statement.is_repro || file.empty()) return read_tokens(statement.tokens, file);
    // A repro line leaves defaults out, so it must not inherit from the one above.
    Settings before = options_.values().settings;
    options_.reset_drivers();
    read_tokens(statement.tokens, file);
    options_.values().settings = std::move(before);
  }

  RunPlan finish() && { return std::move(selection_).finish(options_.values()); }

 private:
  void read_tokens(const std::vector<Token>& tokens, std::string_view file) {
    for (auto next = tokens.begin(); next != tokens.end();) {
      Token token = *next++;
      // A space after a comma.
      while (token.text.ends_with(',') && next != tokens.end() && !next->text.starts_with('-') &&
             token.text.size() < limits::token_bytes && options_.takes_list(token.text)) {
        token.text += next++->text;
      }
      try {
        read_token(token.text);
      } catch (const std::invalid_argument& error) {
        throw PlacedError(file, token.position,
                          fmt::format("{}: {}{}", excerpt(token.text), error.what(), lookalike_note(token.text)));
      }
    }
  }

  void read_token(std::string_view token) {
    if (token.empty()) return;
    refuse_curly_quotes(token);
    if (names_batch(token)) return include(token.substr(batch_option.size()));
    if (token.starts_with('-')) return options_.apply(token);
    options_.driver().expand(token, [this](std::unique_ptr<const Problem> problem) {
      selection_.offer(std::move(problem), options_.values());
    });
  }

  void include(std::string_view name) {
    const std::string path = files_.enter(name, options_.driver_name());
    const std::string file = input_name(path);
    const auto stream = open_input(path);
    LineReader reader(*stream);
    Statement statement;
    while (const auto line = reader.next()) {
      try {
        admit(*line, statement);
        add_line(statement, line->text, reader.number());
      } catch (const std::invalid_argument& error) {
        throw PlacedError(file, reader.number(), error.what());
      }
      if (statement.continues) continue;
      read_statement(statement, file);
      statement = {};
    }
    read_statement(statement, file);
    files_.leave();
  }

  void admit(const Line& line, Statement& statement) {
    if (line.text.find('\0') != std::string_view::npos) {
      throw std::invalid_argument("it holds a zero byte, so the file is binary or UTF-16; save it as UTF-8 text");
    }
    statement.bytes += line.text.size();
    if (!line.whole || statement.bytes > limits::line_bytes) {
      throw std::invalid_argument(
          fmt::format("{}: the line is longer than the limit of {} bytes", excerpt(line.text), limits::line_bytes));
    }
    bytes_read_ += line.text.size() + 1;
    if (bytes_read_ > limits::batch_bytes) {
      throw std::invalid_argument(
          fmt::format("the batch files hold more than the limit of {} bytes", limits::batch_bytes));
    }
  }

  OptionSet options_;
  BatchFiles files_;
  Selection selection_;
  std::size_t bytes_read_ = 0;
};

// A result line may be pasted as one argument, or as several. A script with Windows line ends leaves a CR on the last.
Statement argument_tokens(std::span<const std::string> arguments) {
  Statement statement;
  for (std::size_t position = 1; position <= arguments.size(); ++position) {
    const std::string& argument = arguments[position - 1];
    Statement pasted;
    if (argument.find(repro_marker) != std::string::npos) add_line(pasted, argument, position);
    if (!pasted.is_repro) pasted.tokens = {{argument.substr(0, argument.find_last_not_of('\r') + 1), position}};
    statement.tokens.insert(statement.tokens.end(), pasted.tokens.begin(), pasted.tokens.end());
  }
  return statement;
}

bool is_driver(const Token& token) { return driver_named_by(token.text) != nullptr; }
bool is_work(const Token& token) { return !token.text.starts_with('-') || names_batch(token.text); }

// Most programs take options anywhere, so `--batch=smoke --isa=all` is an easy mistake.
void warn_of_late_options(const std::vector<Token>& tokens) {
  for (auto late = std::find_if(tokens.rbegin(), tokens.rend(), is_work).base(); late != tokens.end(); ++late) {
    if (is_driver(*late) || late->text.starts_with("--json=") || late->text.starts_with("--shard=")) continue;
    warn(fmt::format("{} has no effect: options act on the problems after them", excerpt(late->text)));
  }
}

// A driver's name may follow its options, or even its problems. Only with problems on both sides of it are the earlier
// ones the default driver's.
const DriverEntry& first_driver(const std::vector<Token>& tokens) {
  const auto named = std::ranges::find_if(tokens, is_driver);
  const bool divides = std::any_of(tokens.begin(), named, is_work) && std::any_of(named, tokens.end(), is_work);
  return named == tokens.end() || divides ? driver_table().front() : *driver_named_by(named->text);
}

}  // namespace

RunPlan parse_arguments(std::span<const std::string> arguments) {
  const Statement statement = argument_tokens(arguments);
  Parser parser(first_driver(statement.tokens));
  parser.read_statement(statement, "");
  RunPlan plan = std::move(parser).finish();
  warn_of_late_options(statement.tokens);
  return plan;
}

}  // namespace benchjit::driver
