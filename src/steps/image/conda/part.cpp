#include "steps/image/conda/part.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"

namespace ww::image {
namespace {

std::vector<std::string> needless_in(Role role) {
  switch (role) {
    case Role::system:
    case Role::ccache:
      return {"_*", "libgomp"};
    case Role::shell:
      return {"_*", "libgomp", "libstdcxx", "*-devel"};
    case Role::toolchain:
      return {"sysroot_*", "libstdcxx", "libsanitizer"};
    case Role::python:
      return {"_*", "libgomp", "ld_impl_*", "tzdata", "tk", "libpython", "setuptools", "wheel"};
    case Role::git:
      // What it needs for networks, and for its commands in Perl.
      return {"_*", "libgomp", "libgcc*", "ca-certificates", "libcurl", "libexpat", "perl"};
    case Role::tools:
    case Role::library:
      return {"sysroot_*", "gcc_impl_*", "gxx_impl_*",     "binutils_impl_*",  "ld_impl_*",
              "tk",        "binutils",   "libgcc-devel_*", "libstdcxx-devel_*"};
  }
  return {};
}

}  // namespace

std::string conda_platform(const std::string& architecture) {
  return architecture == "x86_64" ? "linux-64" : "linux-" + architecture;
}

bool is_package_spec(std::string_view spec) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || contains("_-.+*=<>!~,| ", std::string(1, static_cast<char>(letter)));
  };
  return !spec.empty() && (std::isalnum(static_cast<unsigned char>(spec[0])) != 0 || spec[0] == '_') &&
         std::ranges::all_of(spec, allowed) && !spec.ends_with(".conda") && !spec.ends_with(".tar.bz2");
}

bool needs_cxx_runtime(const std::vector<lock::PinnedFile>& files) {
  return std::ranges::any_of(files,
                             [](const lock::PinnedFile& file) { return file.name.starts_with("libstdcxx"); });
}

std::vector<std::string> Part::asked() const {
  std::vector<std::string> question = specs;
  for (const std::string& package : without) question.push_back("without " + package);
  std::ranges::sort(question);
  question.insert(question.begin(), fmt::format("for {} with glibc {}", platform(), glibc));
  return question;
}

bool Part::does_without(const std::string& package) const {
  const auto matches = [&](const std::string& pattern) { return matches_glob(pattern, package); };
  return !names(package) && std::ranges::any_of(needless_in(role), matches);
}

PackageName PackageName::of_file(const std::string& file) {
  fs::path stem = fs::path(file).stem();
  if (stem.extension() == ".tar") stem = stem.stem();
  std::vector<std::string> fields = split(stem.native(), '-');
  if (fields.size() < 3) {
    throw Error(Fault::input, fmt::format("'{}' is not the file name of a conda package", file),
                "remove its entry from the lock, and it is resolved again");
  }
  PackageName parsed{.version = fields[fields.size() - 2], .build = fields.back()};
  fields.resize(fields.size() - 2);
  parsed.name = join(fields, "-");
  return parsed;
}

}  // namespace ww::image
