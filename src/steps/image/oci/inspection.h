// What the planner must know of a pulled image, found by reading its root. Nothing in it is run.
#pragma once

#include "steps/image/definition.h"
#include "steps/image/oci/manifest.h"

namespace ww::image {

struct Inspection {
  Config config;
  std::string policy;           // empty if its C library is not recognised
  std::vector<Python> pythons;  // those `listed`, or else those under /opt/python
  std::vector<std::string> library_path;
  bool has_git = false;
  bool has_rpm_or_apk = false;
  bool installs_pythons = false;  // on demand, as the official images do for PyPy and GraalPy

  static Inspection of(const store::Tree& root, Config config, std::vector<Python> listed,
                       const store::Store& store);

  // As the facts of a query's answer, and back.
  std::map<std::string, std::string> to_facts() const;
  static Inspection from_facts(const std::map<std::string, std::string>& facts);
};

}  // namespace ww::image
