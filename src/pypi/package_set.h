// Pinning, fetching and installing what comes from a Python package index.
#pragma once

#include "image/step_factory.h"

namespace ww::pypi {

struct Sdist {
  StepId step{};  // whose output holds the file; or the query
  std::optional<lock::PinnedFile> file;
  std::vector<std::string> published_modules;
};

// `label` names its lock entry and its steps.
Sdist plan_sdist(image::StepFactory& factory, const std::string& label, const recipe::PypiSource& source);

// A set of requirements, pinned for one Python.
class PackageSet {
 public:
  struct Request {
    std::string purpose;  // "build", "test": it names the lock entry and the steps
    std::vector<std::string> requirements;
    std::vector<fs::path> constraints;
    std::vector<std::string> constraint_lines;
    bool prereleases = false;
    const PackageSet* extends = nullptr;  // whose pins are kept where they fit
  };

  PackageSet(image::StepFactory& factory, image::Python python, const Request& request);

  bool resolved() const { return resolved_; }
  // A virtual environment that holds them. Until they are resolved, the query.
  StepId env() const;

 private:
  engine::Step make_query(const Request& request, const std::vector<std::string>& constraints) const;
  std::string entry_name() const;

  image::StepFactory& factory_;
  image::Python python_;
  std::string purpose_;
  bool resolved_ = true;
  std::vector<lock::PinnedFile> files_;
  std::optional<StepId> step_;  // the download or the query; nothing for an empty set
};

// For the keys `requires` and `constraints`, with `more` requirements before the recipe's own.
PackageSet::Request request_for(std::string purpose, const recipe::Requirements& requirements,
                                const recipe::Variables& variables, std::vector<std::string> more = {});

}  // namespace ww::pypi
