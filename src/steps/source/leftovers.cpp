#include "steps/source/leftovers.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/base/folder.h"
#include "core/base/ownership.h"
#include "steps/source/patterns.h"

namespace ww::source {
namespace {

bool is_compiled_module(const std::string& path) {
  return is_named(path, {"*.cpython-*.so", "*.abi3.so"});
}

}  // namespace

bool Leftovers::has(const std::string& folder, const char* name) const {
  std::error_code unreadable;
  return fs::exists(root_ / folder / name, unreadable);
}

bool Leftovers::is_setuptools_output(const std::string& folder) const {
  const std::string build = parent_of(folder);
  const std::string project = parent_of(build);
  if (!is_named(build, {"build"}) || has(build, "__init__.py")) return false;
  if (!has(project, "setup.py") && !has(project, "pyproject.toml")) return false;
  if (is_named(folder, {"lib.*-*", "temp.*-*", "bdist.*-*", "scripts-3.*"})) return true;
  // Other tools leave libraries there, for the build to link to.
  return is_named(folder, {"lib"}) &&
         std::ranges::any_of(fs::recursive_directory_iterator(root_ / folder),
                             [](const auto& entry) { return entry.path().extension() == ".py"; });
}

bool Leftovers::is_leftover(const std::string& path, bool is_folder) const {
  if (is_reserved_name(fs::path(path).filename().native())) return true;
  if (!is_folder) {
    return (is_compiled_module(path) && !is_module_without_source(path)) ||
           is_named(path, {"CMakeCache.txt", ".*.sw[a-px]", "4913", "*~", ".#*", "#*#"});
  }
  if (is_named(path, {"__pycache__", "CMakeFiles", "wheelworks-report", ".hg", ".svn", ".tox", ".nox"}))
    return true;
  if (has(path, "__init__.py")) return false;
  // The output, the reports or the logs of any run.
  std::error_code unreadable;
  if (ignores_itself(root_ / path) || fs::is_regular_file(root_ / path / ".wheelworks", unreadable))
    return true;
  const auto marks = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "meson-private"};
  return path == "wheelhouse" || path == path_in(subdir_, "wheelhouse") || is_setuptools_output(path) ||
         std::ranges::any_of(marks, [&](const char* mark) { return has(path, mark); }) ||
         (has(path, "CMakeCache.txt") && !has(path, "CMakeLists.txt"));
}

bool Leftovers::is_in_package(const std::string& path) const {
  const std::string parent = parent_of(path);
  return !parent.empty() && (has(parent, "__init__.py") || is_in_package(parent));
}

bool Leftovers::is_named_by_build_files(const std::string& name) const {
  if (!build_files_) {
    build_files_.emplace();
    for (const char* file : {"pyproject.toml", "setup.py", "setup.cfg", "MANIFEST.in", "meson.build",
                             "CMakeLists.txt", "Cargo.toml", "Makefile"}) {
      if (fs::is_regular_file(root_ / subdir_ / file))
        *build_files_ += '\n' + read_file(root_ / subdir_ / file) + '\n';
    }
  }
  return RE2::PartialMatch(*build_files_, RE2(R"(\W)" + RE2::QuoteMeta(name) + R"(\W)", RE2::Latin1));
}

bool Leftovers::is_clutter(const std::string& path) const {
  if (is_named(path, {"*.egg-info", "*.pyc", ".DS_Store", ".ipynb_checkpoints"})) return true;
  const std::string parent = parent_of(path);
  const bool is_hidden_at_top = (parent.empty() || parent == subdir_) && is_named(path, {".*"});
  const bool is_object = is_named(path, {"*.o", "*.lo", "*.la", "*.gcda", "*.gcno", ".libs", ".deps"});
  const bool is_output =
      is_named(path, {"*.log", "*.orig", "*.rej", "*.whl", "*.egg", "node_modules", "htmlcov", "_build"}) ||
      (is_named(parent, {"dist"}) && path.ends_with(".tar.gz"));
  return (is_hidden_at_top || is_object || (is_output && !is_in_package(path))) &&
         !is_named_by_build_files(fs::path(path).filename());
}

bool Leftovers::is_module_without_source(const std::string& path) const {
  const std::string name = fs::path(path).filename();
  const std::string module = name.substr(0, name.find('.'));
  const auto is_source = [&](const std::string& sibling) {
    return sibling.starts_with(module + '.') && !is_named(sibling, {"*.so", "*.pyi"});
  };
  return !is_named_by_build_files(module) &&
         std::ranges::none_of(list_folder(root_ / parent_of(path)), is_source);
}

}  // namespace ww::source
