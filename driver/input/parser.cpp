#include "driver/input/parser.hpp"

#include <fmt/format.h>

#include <optional>
#include <set>
#include <stdexcept>
#include <tuple>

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

// An error whose message already has a file and line, so the files that include that one don't add theirs.
class PlacedError : public std::runtime_error {
 public:
  // No file means the command line.
  PlacedError(std::string_view file, std::size_t position, std::string_view message)
      : std::runtime_error(file.empty() ? fmt::format("argument {}: {}", position, message)
                                        : fmt::format("{}:{}: {}", file, position, message)) {}
};

class Parser {
 public:
  Parser(Drivers drivers, const DriverEntry& first_driver) : options_(drivers, first_driver) {}

  void read_statement(const Statement& statement, std::string_view file) {
    if (!statement.is_repro || file.empty()) return read_tokens(statement.tokens, file);
    // A repro line leaves defaults out, so it must not inherit from the one above.
    Settings before = options_.values().settings;
    std::vector<int> threads_before = options_.values().threads_option;
    options_.reset_drivers();
    read_tokens(statement.tokens, file);
    options_.values().settings = std::move(before);
    options_.values().threads_option = std::move(threads_before);
  }

  RunPlan finish() && {
    RunPlan plan = std::move(selection_).finish(options_.values());
    // Most programs take options anywhere, so `--batch=smoke --isa=all` is an easy mistake.
    if (idle_option_) {
      throw PlacedError("", idle_option_->position,
                        fmt::format("{} has no effect: options act on the problems after them, so put it before them",
                                    excerpt(idle_option_->text)));
    }
    plan.batch_files.assign(files_read_.begin(), files_read_.end());
    plan.batch_outputs = std::move(batch_outputs_);
    return plan;
  }

 private:
  void read_tokens(const std::vector<Token>& tokens, std::string_view file) {
    for (auto next = tokens.begin(); next != tokens.end();) {
      Token token = *next++;
      // Rejoin a list that has a space after a comma.
      while (token.text.ends_with(',') && next != tokens.end() && !next->text.starts_with('-') &&
             token.text.size() < limits::token_bytes && options_.takes_list(token.text)) {
        token.text += next++->text;
      }
      try {
        read_token(token, file.empty() ? Origin::command_line : Origin::batch_file);
      } catch (const std::invalid_argument& error) {
        throw PlacedError(file, token.position,
                          fmt::format("{}: {}{}", excerpt(token.text), error.what(), lookalike_note(token.text)));
      }
    }
  }

  void read_token(const Token& token, Origin origin) {
    const std::string_view text = token.text;
    if (text.empty()) return;
    refuse_curly_quotes(text);
    if (names_batch(text)) return include(text.substr(batch_option.size()));
    if (text.starts_with('-')) {
      if (origin == Origin::command_line && !idle_option_ && options_.acts_onwards(text)) idle_option_ = token;
      return apply_option(text, origin);
    }
    idle_option_.reset();
    options_.expand(text, [this](std::unique_ptr<const Problem> problem) {
      selection_.offer(std::move(problem), options_.values());
    });
  }

  // A batch file may not override the command line's --mode=L or --json. The other outputs that it names are noted, so
  // that they can be kept from overwriting the user's files. That doesn't apply to one that the command line named too.
  void apply_option(std::string_view text, Origin origin) {
    Settings& settings = options_.values().settings;
    std::string& json_path = options_.values().run.json_path;
    const auto [old_json, old_prefix, old_folder] =
        std::tuple(json_path, settings.dump_prefix, settings.dump_code_folder);
    options_.apply(text, origin);
    if (origin == Origin::command_line) {
      const std::string option = lower_case(split(text, '=').front());
      if (option == "--json") batch_outputs_.json_path.clear();
      if (option == "--mode") only_lists_ = settings.mode == Mode::list;
      return;
    }
    if (only_lists_) settings.mode = Mode::list;
    if (settings.dump_prefix != old_prefix) batch_outputs_.dump_prefixes.insert(settings.dump_prefix);
    if (settings.dump_code_folder != old_folder) batch_outputs_.dump_code_folders.insert(settings.dump_code_folder);
    if (json_path == old_json) return;
    if (old_json == batch_outputs_.json_path) {
      batch_outputs_.json_path = json_path;
    } else {
      warn(fmt::format("a batch file's {} gives way to the command line's", excerpt(text)));
      json_path = old_json;
    }
  }

  void include(std::string_view name) {
    const std::string path = files_.enter(name, options_.driver_name());
    files_read_.insert(path);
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
    options_.leave_file();
  }

  void admit(const Line& line, Statement& statement) {
    if (line.text.find('\0') != std::string_view::npos) {
      reject("it holds a zero byte, so the file is binary or UTF-16; save it as UTF-8 text");
    }
    statement.bytes += line.text.size();
    if (!line.whole || statement.bytes > limits::line_bytes) {
      reject("{}: the line is longer than the limit of {} bytes", excerpt(line.text), limits::line_bytes);
    }
    bytes_read_ += line.text.size() + 1;
    if (bytes_read_ > limits::batch_bytes) {
      reject("the batch files hold more than the limit of {} bytes", limits::batch_bytes);
    }
  }

  OptionSet options_;
  BatchFiles files_;
  Selection selection_;
  std::size_t bytes_read_ = 0;
  std::set<std::string> files_read_;
  BatchOutputs batch_outputs_;
  bool only_lists_ = false;           // The command line has --mode=L.
  std::optional<Token> idle_option_;  // The first option on the command line with no problem after it.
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

bool is_work(const Token& token) { return !token.text.starts_with('-') || names_batch(token.text); }

// The driver to start with. A driver's name may follow its options, or even its problems. Earlier problems go to the
// default driver only if there are problems after the name too.
const DriverEntry& first_driver(const std::vector<Token>& tokens, Drivers drivers) {
  const auto is_driver = [&](const Token& token) { return driver_named_by(token.text, drivers) != nullptr; };
  const auto named = std::ranges::find_if(tokens, is_driver);
  const bool divides = std::any_of(tokens.begin(), named, is_work) && std::any_of(named, tokens.end(), is_work);
  return named == tokens.end() || divides ? drivers.front() : *driver_named_by(named->text, drivers);
}

}  // namespace

RunPlan parse_arguments(std::span<const std::string> arguments, Drivers drivers) {
  const Statement statement = argument_tokens(arguments);
  Parser parser(drivers, first_driver(statement.tokens, drivers));
  parser.read_statement(statement, "");
  return std::move(parser).finish();
}

}  // namespace benchjit::driver
