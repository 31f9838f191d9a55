// Phrases that several formats share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/text.hpp"
#include "driver/model/report.hpp"

namespace benchjit::driver {

// Exact, with NaN as `nan`.
std::string value_text(const Value& value);

// Three digits and a unit: `41.2 us`.
std::string duration_text(double ns);

// With that many decimals, or nothing for a figure that is 0 because it isn't known.
std::string figure_text(double figure, int decimals);

// `2.10x faster` or `1.30x slower`, which can't be read the wrong way round.
std::string speed_text(double ns, double baseline_ns);

// Zero if there is no limit.
double times_the_limit(const Timing& timing);

std::string ulp_text(double ulp);
std::string worst_input_text(const Result& result);

// `worst error 0.502 ulp at -1.5; 0 of 65536 inputs wrong`, for a sweep.
std::string accuracy_text(const Result& result);

// How it differs from the full check, in words. Empty if it doesn't, or if nothing was checked.
std::string relaxation_text(const Check& check);

inline constexpr std::string_view warm_remark = "its packed weights couldn't be made cold";

// relaxation_text and warm_remark, where they apply.
std::string caveats_text(const Result& result);

// `passed`, or `executed` or `initialized` where nothing was compared.
std::string_view outcome_name(const Result& result);

// `10 passed, 1 failed`.
std::string tally_text(const Tally& counts);

// `AMD EPYC, 2 cores`.
std::string host_text(const Host& host);

// The problem without where it ran: `prelu 3x4:1x4 dir=FWD_D sdt=f32:f32 stag=abx:any (name)`.
std::string problem_label(const Result& result, std::string_view without_option = "");

// The same with only the options that aren't at their defaults.
std::string short_label(const Result& result);

// Why it failed, was skipped or is mistrusted, in one line.
bool has_cause(const Result& result);
std::string cause_text(const Result& result);

// A line for each violation and for each of the first mismatches, and what they have in common.
std::vector<std::string> finding_lines(const Result& result, std::size_t most_mismatches = 10);

// The line that says what would let a failure through, or that nothing would. Empty if values weren't all that failed.
std::string hint_text(const Result& result);

// The repro line as a command to paste.
std::string repro_command(const Result& result);

}  // namespace benchjit::driver
