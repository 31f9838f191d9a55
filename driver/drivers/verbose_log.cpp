#include "driver/drivers/verbose_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "driver/base/line_reader.hpp"
#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/syntax.hpp"

namespace benchjit::driver {
namespace {

// A call's fields, counted from `exec`. What stands before that differs between versions.
namespace field {
constexpr std::size_t primitive = 2;
constexpr std::size_t direction = 4;
constexpr std::size_t tensors = 5;
constexpr std::size_t dimensions = 8;
constexpr std::size_t time = 9;
}  // namespace field

constexpr std::array<Choice<Propagation>, 3> logged_directions{{
    {"forward_training", Propagation::forward_training},
    {"forward_inference", Propagation::forward_inference},
    {"backward", Propagation::backward},
}};

struct LoggedTensor {
  std::string_view type;
  std::string_view tag;
  bool strided;
};

// ROLE:TYPE:properties:blocked:TAG:STRIDES:flags. Older versions write ROLE_TYPE, and the oldest have no strides.
LoggedTensor read_logged_tensor(std::string_view tensors, std::initializer_list<std::string_view> roles) {
  for (const std::string_view tensor : split(tensors, ' ')) {
    const std::size_t role_end = tensor.find_first_of("_:");
    if (role_end == std::string_view::npos || std::ranges::count(roles, tensor.substr(0, role_end)) == 0) continue;
    const std::vector<std::string_view> parts = split(tensor.substr(role_end + 1), ':');
    if (parts.size() < 5 || parts[2] != "blocked") break;
    return {parts[0], parts[3], !parts[4].empty() && !parts[4].starts_with('f')};
  }
  throw std::invalid_argument(fmt::format("it gives no type and layout for {}", *roles.begin()));
}

LoggedProblem read_logged_call(std::span<const std::string_view> fields) {
  if (fields[field::dimensions].find(':') == std::string_view::npos) {
    throw std::invalid_argument("it lacks the weights' dimensions, which oneDNN 2.1 and 2.2 don't log");
  }
  const LoggedTensor src = read_logged_tensor(fields[field::tensors], {"data", "src"});
  const LoggedTensor weights = read_logged_tensor(fields[field::tensors], {"wei"});
  const std::string types = fmt::format("{}:{}", src.type, weights.type);
  const std::string tags = fmt::format("{}:{}", src.tag, weights.tag);
  const std::string_view dimensions = fields[field::dimensions].substr(0, fields[field::dimensions].find('_'));
  const std::string_view direction =
      name_in(propagation_names, parse_named("direction", fields[field::direction], logged_directions).value);
  const std::unique_ptr<Driver> driver = prelu_entry().create();
  const std::vector<Option> options = driver->options();
  for (const Option& option : options) option.set(option.default_value);
  find_named("dir", options)->set(direction);
  find_named("sdt", options)->set(types);
  find_named("stag", options)->set(tags);
  driver->expand(dimensions, [](std::unique_ptr<const Problem>) {});
  return {.arguments = fmt::format("--dir={} --sdt={} --stag={} {}", direction, types, tags, dimensions),
          .strided = src.strided || weights.strided};
}

// The application's own output may follow it on the line.
double read_logged_time(std::string_view text) {
  return parse_real("the time", text.substr(0, text.find_first_not_of("0123456789.e-+")), 0, 1e12);
}

class LogReader {
 public:
  void read_line(std::string_view line, std::size_t number) {
    log_.has_zero_bytes |= line.find('\0') != std::string_view::npos;
    const std::size_t start = std::min(line.find("onednn_verbose,"), line.find("dnnl_verbose,"));
    if (start == std::string_view::npos) return;
    log_.has_verbose_lines = true;
    const std::size_t exec = line.find(",exec,", start);
    if (exec == std::string_view::npos || line.find(",prelu,", exec) == std::string_view::npos) return;
    try {
      add_call(split(line.substr(exec + 1), ','));
    } catch (const std::invalid_argument& error) {
      constexpr std::size_t listed = 10;
      if (log_.unusable++ < listed) log_.first_unusable.push_back({number, error.what()});
    }
  }

  VerboseLog finish() && {
    std::ranges::stable_sort(log_.problems, std::greater<>(), &LoggedProblem::ms);
    return std::move(log_);
  }

 private:
  void add_call(const std::vector<std::string_view>& fields) {
    if (fields.size() <= field::primitive || fields[field::primitive] != "prelu") return;
    if (fields.size() <= field::time) throw std::invalid_argument("it is cut short");
    const double ms = read_logged_time(trimmed(fields[field::time]));
    // A log repeats a few lines very many times, so each spelling is read once.
    std::string spelling(fields[field::direction].data(), fields[field::time].data());
    auto known = by_spelling_.find(spelling);
    if (known == by_spelling_.end()) {
      known = by_spelling_.emplace(std::move(spelling), place_of(read_logged_call(fields))).first;
    }
    LoggedProblem& problem = log_.problems[known->second];
    ++problem.calls;
    problem.ms += ms;
  }

  std::size_t place_of(const LoggedProblem& problem) {
    const auto [place, is_new] = by_arguments_.try_emplace(problem.arguments, log_.problems.size());
    if (is_new) log_.problems.push_back(problem);
    log_.problems[place->second].strided |= problem.strided;
    return place->second;
  }

  VerboseLog log_;
  std::unordered_map<std::string, std::size_t> by_spelling_;
  std::unordered_map<std::string, std::size_t> by_arguments_;
};

}  // namespace

VerboseLog read_verbose_log(std::istream& stream) {
  LogReader log;
  LineReader lines(stream);
  while (const auto line = lines.next()) log.read_line(line->text, lines.number());
  return std::move(log).finish();
}

}  // namespace benchjit::driver
