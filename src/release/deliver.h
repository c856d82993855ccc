// Copies results out of the store. Each file appears whole or not at all, and is checked as it is copied.
#pragma once

#include <mutex>

#include "engine/operation.h"

namespace ww::release {

// The output folder of one run.
class Destination {
 public:
  explicit Destination(fs::path folder) : folder_(std::move(folder)) {}

  const fs::path& folder() const { return folder_; }
  // Throws if another step of this run has delivered that name, unless it had the same `family` and bytes.
  void claim(const std::string& name, const std::string& step, const std::string& family,
             const Digest& content);

 private:
  struct Claim {
    std::string step;
    std::string family;
    Digest content;
  };

  fs::path folder_;
  std::mutex mutex_;
  std::map<std::string, Claim> claims_;
};

// For each test that a delivery watches, by the step's name: its Python, such as "cp312".
using DueTests = std::map<std::string, std::string>;

// Hands on the wheels of all its inputs, but for those that serve a Python whose test did not run. With a
// destination, it also delivers them. Targets of one `family` differ only in their Python.
std::shared_ptr<const engine::Operation> deliver_wheels_operation(Destination* destination,
                                                                  std::string family, DueTests tests);

// Copies its input to `subfolder`. Of what is already there, it removes only files that an earlier export
// wrote and nobody has changed.
std::shared_ptr<const engine::Operation> export_operation(const Destination& destination,
                                                          const fs::path& subfolder);

}  // namespace ww::release
