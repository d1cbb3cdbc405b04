#include "cunfft/core/host_limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace cunfft {
namespace {

using Path = std::filesystem::path;

/// The folders of this process's control groups for a controller, and of all the groups above them.
std::vector<Path> groupFolders(const std::string& controller) {
  std::vector<Path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, names, path; getline(groups, id, ':') && getline(groups, names, ':') && getline(groups, path);) {
    // Version 2 has one tree, and names no controllers.
    if (!names.empty() && (',' + names + ',').find(',' + controller + ',') == std::string::npos) continue;
    for (Path group = path;; group = group.parent_path()) {
      folders.push_back(Path("/sys/fs/cgroup") / (names.empty() ? "" : controller) / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

}  // namespace

int usableCores() {
  cpu_set_t allowed;
  double cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  for (const Path& folder : groupFolders("cpu")) {
    // A quota of "max" or -1 sets no limit.
    double quota = 0, period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cores = std::min(cores, std::ceil(quota / period));
  }
  return std::max(1, static_cast<int>(cores));
}

size_t usableMemoryBytes() {
  size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const Path& folder : groupFolders("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (size_t limit = 0; std::ifstream(folder / file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace cunfft
