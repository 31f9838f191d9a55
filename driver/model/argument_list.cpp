#include "driver/model/argument_list.hpp"

#include <limits>
#include <string>

#include "driver/base/values.hpp"

namespace benchjit::driver {
namespace {

struct KnownWord {
  std::string name;
  ListedArgument value;
};

std::vector<KnownWord> known_words() {
  std::vector<KnownWord> words;
  using enum Arg;
  for (const Arg tensor : {src, src1, condition, dst, weights, bias, mean, variance, scale, shift, diff_src, diff_dst,
                           diff_weights, diff_scale, diff_shift}) {
    words.push_back({name(tensor), tensor});
  }
  for (const Arg tensor : {src, src1, weights, dst}) {
    for (const Arg of_it : {scales_of(tensor), zero_points_of(tensor)}) words.push_back({name(of_it), of_it});
  }
  words.insert(words.end(), {{"n", SizeWord::n},
                             {"rows", SizeWord::rows},
                             {"cols", SizeWord::cols},
                             {"m", SizeWord::m},
                             {"k", SizeWord::k},
                             {"alpha", ParameterWord::alpha},
                             {"beta", ParameterWord::beta},
                             {"eps", ParameterWord::eps},
                             {"p", ParameterWord::p},
                             {"null", std::int64_t{0}}});
  return words;
}

ListedArgument parse_argument(std::string_view word) {
  if (word.empty()) reject("the argument list has an empty item");
  if (word.find_first_of("-.0123456789") != 0) {
    static const std::vector<KnownWord> words = known_words();
    return parse_named("word in an argument list", word, words).value;
  }
  if (word.find_first_of(".eE") == std::string_view::npos) {
    return parse_integer("an integer argument", word, std::numeric_limits<std::int64_t>::min());
  }
  if (word.ends_with('f') || word.ends_with('F')) word.remove_suffix(1);
  constexpr double most = std::numeric_limits<float>::max();
  return static_cast<float>(parse_real("a float argument", word, -most, most));
}

}  // namespace

std::vector<ListedArgument> parse_argument_list(std::string_view text) {
  if (!text.starts_with('(') || text.find(')') != text.size() - 1) {
    reject("the argument list {} must end at its ')'; if it has spaces in it, put it in quotes", excerpt(text));
  }
  const std::vector<std::string_view> words = split(text.substr(1, text.size() - 2), ',');
  if (words.size() > max_listed_arguments) {
    reject("an argument list has at most {} items", max_listed_arguments);
  }
  std::vector<ListedArgument> arguments;
  arguments.reserve(words.size());
  for (const std::string_view word : words) arguments.push_back(parse_argument(trimmed(word)));
  return arguments;
}

}  // namespace benchjit::driver
