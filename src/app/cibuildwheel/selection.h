// Which builds one job's settings ask for, and the image of each, by the rules of its release of
// cibuildwheel.
#pragma once

#include "app/cibuildwheel/job.h"

namespace ww::cibuildwheel {

struct Target {
  const ConfiguredJob* job = nullptr;
  std::string identifier;  // "cp312-manylinux_x86_64"
  std::string python;      // "3.12"
  std::string image;       // as a recipe names it
  std::string platform;    // "musllinux_aarch64"
  std::string architecture;
  bool takes_packages = true;  // of conda-forge
  bool is_extra =
      false;  // built only with --all-platforms: it is for musl, PyPy, GraalPy or an official image's Python
  std::string obstacle;  // why it cannot be built at all, if so
};

// Those of `archs`, where `auto` is the job's own machine.
std::vector<std::string> asked_architectures(const ConfiguredJob& job, Notes& notes);

// Identifiers such as "cp312-manylinux_x86_64". `architectures` may take the place of the job's own.
std::vector<std::string> selected_builds(const ConfiguredJob& job, const std::string& requires_python,
                                         const std::vector<std::string>& architectures, Notes& notes);

Target target_of(const ConfiguredJob& job, const std::string& identifier);

}  // namespace ww::cibuildwheel
