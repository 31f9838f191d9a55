// What each subcommand is asked, and the function that does it. A path of `-` is a standard stream.
#pragma once

#include <string>
#include <vector>

#include "driver/commands/exit_status.hpp"

namespace benchjit::driver {

struct InfoRequest {
  std::string json_path;
};

struct VerdictOptions {
  std::string threshold = "5%";
  std::string format = "text";
  std::string json_path;
  bool allow_missing = false;
};

struct CompareRequest {
  std::vector<std::string> reports;
  std::string baseline;
  VerdictOptions verdicts;
};

struct AbRequest {
  std::string old_side;
  std::string new_side;
  std::string budget = "60";
  VerdictOptions verdicts;
  std::vector<std::string> arguments;  // Those of a run.
};

struct MergeRequest {
  std::vector<std::string> reports;
  std::string output_path = "-";
  bool allow_missing = false;
};

struct ConvertRequest {
  std::vector<std::string> reports;
  std::string format;
  std::string output_path = "-";
};

struct ImportRequest {
  std::string log;
  std::string output_path = "-";
};

struct CompletionRequest {
  std::string output_path = "-";
};

ExitStatus perform(const InfoRequest& request);
ExitStatus perform(const CompareRequest& request);
ExitStatus perform(const AbRequest& request);
ExitStatus perform(const MergeRequest& request);
ExitStatus perform(const ConvertRequest& request);
ExitStatus perform(const ImportRequest& request);
ExitStatus perform(const CompletionRequest& request);

}  // namespace benchjit::driver
