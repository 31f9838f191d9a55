// What each subcommand is asked, and the function that does it. A path of `-` is a standard stream.
#pragma once

#include <string>
#include <vector>

#include "driver/commands/exit_status.hpp"

namespace benchjit::driver {

struct InfoRequest {
  std::string json_path;
};

struct CompareRequest {
  std::vector<std::string> reports;
  std::string baseline;
  std::string threshold = "5%";
  std::string format = "text";
  std::string json_path;
};

struct MergeRequest {
  std::vector<std::string> reports;
  std::string output_path = "-";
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
ExitStatus perform(const MergeRequest& request);
ExitStatus perform(const ConvertRequest& request);
ExitStatus perform(const ImportRequest& request);
ExitStatus perform(const CompletionRequest& request);

}  // namespace benchjit::driver
