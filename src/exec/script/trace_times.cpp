#include "exec/script/trace_times.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/base/cancellation.h"

namespace ww::script {
namespace {

using Time = fs::file_time_type;

// Later than any file of a source.
constexpr int first_new_generation = 1 << 24;
// Earlier ones would be dated 1979, which zip cannot hold.
constexpr int oldest_generation = -40'000;

// For a time that is the source's own or was taken from it, as by `touch -r`.
std::optional<int> generation_near_source(Time time) {
  const Seconds since_epoch = std::chrono::file_clock::to_sys(time).time_since_epoch();
  const double generation = (since_epoch.count() - static_cast<double>(store::fixed_time)) / 2;
  if (std::abs(generation) >= first_new_generation) return std::nullopt;
  return static_cast<int>(generation < 0 ? std::floor(generation) : std::ceil(generation));
}

}  // namespace

TraceTimes::TraceTimes(const std::vector<fs::path>& folders, Time script_started) {
  // The source stands for files that were checked out just before the script began. So any earlier time, such
  // as an unpacked archive's, is older than the source, although it comes after 1980.
  std::map<Time, std::vector<fs::path>, std::greater<>> older;
  std::map<Time, std::vector<fs::path>> newer;
  constexpr std::chrono::seconds coarsest_tick(2);
  for (const fs::path& folder : folders) {
    if (!fs::is_directory(fs::symlink_status(folder))) continue;
    for (const fs::directory_entry& file :
         fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
      std::error_code unreadable;
      if (!fs::is_regular_file(file.symlink_status(unreadable))) continue;
      const Time time = file.last_write_time();
      if (const std::optional<int> generation = generation_near_source(time)) {
        generations_[file.path()] = std::max(*generation, oldest_generation);
      } else {
        (time < script_started - coarsest_tick ? older[time] : newer[time]).push_back(file.path());
      }
    }
  }
  // -1 is that of a source's outdated products.
  int generation = -1;
  for (const auto& [time, files] : older) {
    generation = std::max(generation - 1, oldest_generation);
    for (const fs::path& file : files) generations_[file] = generation;
  }
  generation = first_new_generation;
  for (const auto& [time, files] : newer) {
    for (const fs::path& file : files) generations_[file] = generation;
    ++generation;
  }
}

store::Tree TraceTimes::dated(store::Tree tree, const fs::path& folder) const {
  for (const auto& [path, entry] : tree.entries()) {
    const auto found = generations_.find(folder / path);
    if (found == generations_.end() || !entry.is_file()) continue;
    store::TreeEntry file = entry;
    file.generation = found->second;
    tree.add(path, file);
  }
  return tree;
}

store::Tree date_after_source(store::Tree tree) {
  for (const auto& [path, entry] : tree.entries()) {
    if (!entry.is_file()) continue;
    store::TreeEntry file = entry;
    file.generation = first_new_generation;
    tree.add(path, file);
  }
  return tree;
}

}  // namespace ww::script
