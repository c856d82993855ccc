// Wheels that a run makes itself, to meet requirements: from an sdist, from a path or URL, or by another
// recipe.
#pragma once

#include "formats/packaging/metadata.h"
#include "steps/image/step_factory.h"
#include "steps/requirements/direct.h"

namespace ww::requirements {

// Gives steps whose outputs hold a wheel, for one image. Building is planned above this folder, and needs it.
class WheelSupply {
 public:
  virtual ~WheelSupply() = default;

  struct Source {
    StepId tree{};
    bool is_pending = false;  // `tree` is then the query that stands in for it
  };
  // What $SOURCE/ means in a requirement. Nothing if the recipe has no source.
  virtual std::optional<Source> source() const = 0;

  // `archive` holds the sdist.
  virtual StepId build_sdist(const std::string& project, StepId archive, const image::Python& python) = 0;
  // `own_source` is what $SOURCE/ means in place of source().
  virtual StepId build_direct(const DirectRequirement& requirement, const image::Python& python,
                              const std::optional<Source>& own_source) = 0;

  // A query that must be answered before it is known what the run's other recipes build.
  virtual std::optional<StepId> undecided() = 0;
  virtual std::set<std::string> sibling_projects() const = 0;
  // Nothing if that recipe builds none that could suit.
  virtual std::optional<StepId> sibling_wheel(const std::string& project, const image::Python& python) = 0;
};

struct OwnWheel {
  StepId step{};
  packaging::Metadata metadata;
};

// Those that one set of requirements may use. After each call, `pending` may say that no more can be known
// yet.
class OwnWheels {
 public:
  OwnWheels(image::StepFactory& factory, const image::Python& python,
            std::optional<WheelSupply::Source> own_source)
      : factory_(factory), python_(python), own_source_(own_source) {}

  // Returns the requirement in terms of a project's name. It is empty if the marker of a place does not hold.
  std::string add_direct(const std::string& requirement);
  void add_sdist(const std::string& project, StepId archive);
  // If another recipe builds what it asks for. Returns whether that is new here.
  bool add_sibling(const std::string& requirement);

  std::map<std::string, OwnWheel> by_project;
  std::optional<StepId> pending;
  engine::Findings warnings;
  std::set<std::string> passed_over;  // projects of other recipes whose wheels will not do

 private:
  // Returns its file's name, or nothing while that is pending.
  std::string read(const std::string& label, OwnWheel& wheel);
  void add(const OwnWheel& wheel);

  image::StepFactory& factory_;
  const image::Python& python_;
  std::optional<WheelSupply::Source> own_source_;
};

}  // namespace ww::requirements
