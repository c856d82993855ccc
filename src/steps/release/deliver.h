// Copies wheels out of the store. Each appears whole or not at all, and is checked as it is copied.
#pragma once

#include <mutex>

#include "core/engine/operation.h"

namespace ww::release {

// Where debugging archives go. It is hidden, because `twine upload wheelhouse/*` fails on anything but wheels
// and sdists.
inline constexpr const char* debug_folder = ".debug";

// The output folder of one run.
class Destination {
 public:
  // What earlier runs have reported writing in a folder, one tree a run.
  using Reported = std::function<std::vector<store::Tree>(const fs::path&)>;

  Destination(fs::path folder, Reported reported)
      : folder_(std::move(folder)), reported_(std::move(reported)) {}

  const fs::path& folder() const { return folder_; }
  std::vector<store::Tree> reported_in(const fs::path& folder) const { return reported_(folder); }
  // Whether a run wrote the file as it is. Of a collection's published wheel, only the reports can tell.
  bool has_delivered(const fs::path& path) const;
  // Throws if another step of this run has delivered that name, unless it had the same `family` and bytes.
  // Returns whether `step` is the first, and so the one to write it.
  bool claim(const std::string& name, const std::string& step, const std::string& family,
             const Digest& content);

  // For when the run has ended: the digests of its files, by their paths in the folder.
  std::map<std::string, Digest> delivered() const;
  // A file that is younger than this is of no earlier run.
  fs::file_time_type started() const { return started_; }

 private:
  struct Claim {
    std::string step;
    std::string family;
    Digest content;
  };

  fs::path folder_;
  Reported reported_;
  fs::file_time_type started_ = fs::file_time_type::clock::now();
  std::mutex mutex_;
  std::map<std::string, Claim> claims_;
};

// For each test that a delivery watches or awaits, by the step's name: its Python, such as "cp312".
using DueTests = std::map<std::string, std::string>;

// Hands on the wheels and sdists of all its inputs, but for those that serve a Python whose test did not
// pass. With a destination, it also delivers them, and their debugging archives. Targets of one `family`
// differ only in their Python.
engine::OperationPtr deliver_wheels_operation(Destination* destination, std::string family, DueTests tests);

// Whether a file is as a delivery wrote it.
bool is_delivered_file(const fs::path& path);

// Tells the reports of a file that was delivered or exported.
void announce(const engine::StepContext& context, const fs::path& path, const store::Blob& blob,
              bool is_export);

}  // namespace ww::release
