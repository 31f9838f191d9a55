// benchjit completion: a Bash script, made from the declarations of options, drivers and subcommands.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/base/output.hpp"
#include "driver/commands/commands.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/input/common_options.hpp"

namespace benchjit::driver {
namespace {

// Bash splits words at = and :, so the script reads the current word from the whole line, and offers only the part
// after the last of those.
constexpr std::string_view completion_script = R"bash(# Bash completion for benchjit, from: benchjit completion
_benchjit() {
  local -A options=(
@OPTIONS@  ) values=(
@VALUES@  )
  local line=${COMP_LINE:0:COMP_POINT} scope=@DEFAULT@ word
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == --?* && -v options[${word#--}] ]] && scope=${word#--}
  done
  [[ $COMP_CWORD -gt 1 && " @COMMANDS@ " == *" ${COMP_WORDS[1]} "* ]] && scope=${COMP_WORDS[1]}
  word=${line##*[[:space:]]}
  local value=${word##*[=:]} flag="$scope ${word%%=*}=" inputs
  COMPREPLY=()
  if [[ $word == --*=* && -v values[$flag] ]]; then
    mapfile -t COMPREPLY < <(compgen -P "${value%"${value##*,}"}" -W "${values[$flag]}" -- "${value##*,}")
  elif [[ $word == --batch=* ]]; then
    inputs=$("$1" info 2>/dev/null | sed -n 's/^Batch files: //p')
    mapfile -t COMPREPLY < <(compgen -W "$(find -L "$inputs" -type f -printf '%P\n' 2>/dev/null)" -- "$value")
    [[ ${#COMPREPLY[@]} == 0 ]] || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$value")
  elif [[ $word == -* && $word != *=* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${options[$scope]}" -- "$word")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
  elif [[ $COMP_CWORD == 1 ]]; then
    mapfile -t COMPREPLY < <(compgen -W "@COMMANDS@" -- "$word")
  fi
  return 0
}
complete -o default -F _benchjit benchjit
)bash";

std::vector<Flag> driver_flags(const DriverEntry& entry) {
  std::vector<Flag> flags{{"--batch=", {}}, {"--reset", {}}, {"--help", {}}, {"--version", {}}};
  const auto add = [&](const std::vector<Option>& options) {
    for (const Option& option : options) {
      flags.push_back({fmt::format("--{}=", option.name), {option.choices.begin(), option.choices.end()}});
    }
  };
  for (const DriverEntry& other : driver_table()) flags.push_back({fmt::format("--{}", other.name), {}});
  add(entry.create()->options());
  CommonValues values;
  for (const OptionGroup& group : common_options(values, driver_table())) add(group.options);
  return flags;
}

std::string bash_completion() {
  std::string options;
  std::string values;
  const auto add_scope = [&](std::string_view scope, const std::vector<Flag>& flags) {
    options += fmt::format("    [{}]='", scope);
    for (const Flag& flag : flags) {
      options += flag.spelling + ' ';
      if (!flag.choices.empty()) {
        values += fmt::format("    ['{} {}']='{}'\n", scope, flag.spelling, fmt::join(flag.choices, " "));
      }
    }
    options += "'\n";
  };
  for (const DriverEntry& entry : driver_table()) add_scope(entry.name, driver_flags(entry));
  for (const Subcommand& command : subcommand_table()) add_scope(command.name, flags_of(command));
  std::string script = replaced(replaced(completion_script, "@OPTIONS@", options), "@VALUES@", values);
  script = replaced(script, "@DEFAULT@", driver_table().front().name);
  return replaced(script, "@COMMANDS@", fmt::format("{}", fmt::join(names_of(subcommand_table()), " ")));
}

}  // namespace

ExitStatus completion_command(const Request& request) {
  write_whole(request.output_path, [](Output& output) { output.write(bash_completion()); });
  return ExitStatus::success;
}

}  // namespace benchjit::driver
