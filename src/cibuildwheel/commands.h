// Fits cibuildwheel's commands to a sandbox without a network: what they would install becomes declared
// inputs.
#pragma once

#include <set>

#include "cibuildwheel/files.h"
#include "cibuildwheel/notes.h"
#include "external/catalog.h"

namespace ww::cibuildwheel {

// What commands asked to have installed.
struct Installs {
  std::vector<std::string> requirements;
  std::vector<std::string> direct_requirements;  // paths and URLs
  std::vector<std::string> constraints;          // files, relative to the source
  std::vector<std::string> constraint_lines;
  bool prereleases = false;
  std::set<std::string> extras;  // of the project itself
  std::map<std::string, external::Package> packages;
};

class CommandAdapter {
 public:
  // `option` is the setting's name, for notes. Unless the image `takes_packages`, its own installers are left
  // to run.
  CommandAdapter(std::string option, const Files& files, const external::Catalog& catalog, Installs& installs,
                 Notes& notes, bool takes_packages = true)
      : option_(std::move(option)),
        files_(files),
        catalog_(catalog),
        installs_(installs),
        notes_(notes),
        takes_packages_(takes_packages) {}

  // The script without its `pip install` and system-package commands, and with placeholders as variables.
  std::string adapt(const std::string& script);
  // Takes the arguments of a `pip install`.
  void add_requirements(const std::vector<std::string>& arguments);

 private:
  bool absorb(std::vector<std::string> words);
  bool absorb_rustup(const std::string& command);
  void stand_in(const external::Listing& listing, const std::string& what);
  void add_requirement(const std::string& text);
  std::optional<std::string> as_direct(const std::string& text) const;
  void add_requirements_file(const std::string& path);
  void add_constraints_file(const std::string& path);
  void add_system_packages(const std::vector<std::string>& words);
  void ignore(const std::string& what, std::string_view reason);

  std::string option_;
  const Files& files_;
  const external::Catalog& catalog_;
  Installs& installs_;
  Notes& notes_;
  bool takes_packages_;
  std::set<std::string> files_read_;
};

// {project} and {package} become $SOURCE, {wheel} $WHEEL, and {dest_dir} $OUT.
std::string replace_placeholders(std::string script);

}  // namespace ww::cibuildwheel
