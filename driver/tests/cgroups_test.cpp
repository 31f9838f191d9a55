#include "driver/base/resources.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace benchjit::driver {
namespace {

class Cgroups : public testing::Test {
 protected:
  ~Cgroups() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, std::string_view text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  std::filesystem::path root_ = testing::TempDir() + "benchjit-cgroups-" + std::to_string(getpid());
};

TEST_F(Cgroups, TheTightestLimitAboveTheProcessHolds) {
  write("proc/self/cgroup", "0::/pod/job:1\n");
  write("sys/fs/cgroup/pod/job:1/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cpus(root_), std::nullopt);
  write("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/cpu.max", "400000 100000\n");
  EXPECT_EQ(cgroup_cpus(root_), 1.5);
  write("sys/fs/cgroup/pod/job:1/memory.max", "1000\n");
  write("sys/fs/cgroup/pod/job:1/memory.stat", "file 900\nanon 300\n");
  EXPECT_EQ(cgroup_memory_room(root_), 700);
}

TEST_F(Cgroups, TheFirstVersionHasATreeForEachController) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000\n");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(cgroup_cpus(root_), 2);
}

}  // namespace
}  // namespace benchjit::driver
