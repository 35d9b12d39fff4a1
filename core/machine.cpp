// The defaults that depend on the machine and on the process's cgroup.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/memory.h"
#include "core/settings.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

// The process's cgroup and its ancestors, in both versions' layouts; a limit on any of them binds.
std::vector<fs::path> cgroup_folders(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, names, path;
       std::getline(groups, id, ':') && std::getline(groups, names, ':') && std::getline(groups, path);) {
    if (!names.empty() && ("," + names + ",").find("," + controller + ",") == std::string::npos) continue;
    folders.push_back(fs::path("/sys/fs/cgroup") / (names.empty() ? "" : controller));
    for (const fs::path& part : fs::path(path).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

// Empty for a missing file, and for "max" and -1, which mean no limit.
std::vector<size_t> positive_numbers(const fs::path& file) {
  std::vector<size_t> numbers;
  std::ifstream input(file);
  for (int64_t number = 0; input >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

size_t allowed_memory() {
  size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const fs::path& folder : cgroup_folders("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      for (const size_t limit : positive_numbers(folder / name)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

size_t allowed_cores() {
  cpu_set_t set;
  size_t cores = sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
  for (const fs::path& folder : cgroup_folders("cpu")) {
    std::vector<size_t> quota_and_period;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const size_t number : positive_numbers(folder / name)) quota_and_period.push_back(number);
    }
    if (quota_and_period.size() == 2) cores = std::min(cores, (quota_and_period[0] - 1) / quota_and_period[1] + 1);
  }
  return cores;
}

}  // namespace

size_t Settings::default_memory_limit() {
  static const size_t kLimit = std::max<size_t>(allowed_memory() / 2 / kMegabyte, 1) * kMegabyte;
  return kLimit;
}

size_t Settings::default_threads() {
  static const size_t kThreads = allowed_cores();
  return kThreads;
}

}  // namespace tenon
