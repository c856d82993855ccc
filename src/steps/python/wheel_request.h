// The settings of one wheel's build, as plain values. plan/build_description.h writes down what they are made
// from.
#pragma once

#include "formats/wheel/nightly.h"
#include "steps/python/project.h"

namespace ww::python {

struct WheelRequest {
  Project project;
  image::Python python;
  recipe::Variables variables;
  recipe::Build build;
  recipe::Repair repair;
  recipe::Test test;
  std::string date;                  // for a nightly version
  wheel::NightlyProjects nightlies;  // of the whole run
  bool builds_rust = false;
  std::string owner;  // the requirement that it is built for; empty for the recipe's own wheel
};

}  // namespace ww::python
