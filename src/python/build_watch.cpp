#include "python/build_watch.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.h"
#include "query/trees.h"
#include "source/patterns.h"
#include "wheel/finding.h"
#include "zip/reader.h"

namespace ww::python {
namespace {

std::string text_in(const store::Tree& tree, const std::string& path, const store::Store& store) {
  const store::TreeEntry* entry = tree.find(path);
  return entry != nullptr && entry->is_file() ? store.read_blob(entry->blob.digest) : "";
}

bool declares_extensions(const store::Tree& project, const store::Store& store) {
  static const RE2 words(R"((?m)^[^#\n]*(ext[-_]modules|cffi_modules|rust_extensions|\[tool\.cibuildwheel))",
                         RE2::Latin1);
  return project.find("cibuildwheel.toml") != nullptr || project.find(".cibuildwheel.toml") != nullptr ||
         RE2::PartialMatch(
             text_in(project, "setup.py", store) + '\n' + text_in(project, "pyproject.toml", store), words);
}

// A repair has the better message for a pure wheel that does.
bool holds_a_library(const store::Blob& wheel, const store::Store& store) {
  const MappedFile file(store.verified_path(wheel.digest));
  return std::ranges::any_of(zip::read_members(file.bytes()),
                             [](const zip::Member& member) { return member.name.ends_with(".so"); });
}

void compare_with_published(std::vector<std::string> missing, const std::string& name,
                            const store::Blob& wheel, const store::Store& store,
                            std::vector<std::string>& warnings) {
  if (missing.empty()) return;
  static const RE2 compiled(R"((?:[^/]+\.data/platlib/)?([\w/]+)(?:\.[\w-]+)?\.so)");
  const MappedFile file(store.verified_path(wheel.digest));
  for (const zip::Member& member : zip::read_members(file.bytes())) {
    if (std::string path; RE2::FullMatch(member.name, compiled, &path))
      std::erase(missing, replace_all(path, "/", "."));
  }
  if (missing.empty()) return;
  warnings.push_back(fmt::format(
      "{} {} compiled modules that its makers publish: {} (their own job may set a variable or add a "
      "library)",
      name, name.ends_with("-any.whl") ? "is pure Python, and lacks the" : "lacks", list_some(missing)));
}

}  // namespace

engine::Settings BuildGuards::settings() const {
  return {{"allowed", join({allowed.begin(), allowed.end()}, " ")},
          {"published modules", join(published_modules, " ")}};
}

BuildWatch::BuildWatch(const BuildGuards& guards, const std::map<std::string, std::string>& env)
    : guards_(guards), is_cibuildwheel_(env.contains("CIBUILDWHEEL")) {
  for (const auto& [name, value] : env) take_line(name + '=' + value);
}

void BuildWatch::take_log(std::string_view piece) {
  constexpr std::size_t longest = 1U << 16U;
  while (const auto parts = split_once(piece, "\n")) {
    take_line(line_.append(parts->first));
    line_.clear();
    piece = parts->second;
  }
  if (line_.size() < longest) line_ += piece;
}

void BuildWatch::take_line(const std::string& line) {
  static const RE2 for_rust(R"(^(?:\w*RUSTFLAGS=|\s*rustflags\s*=).*(target-cpu=native))", RE2::Latin1);
  static const RE2 for_c(R"((-m(?:arch|cpu)=native|-xHost)\b)", RE2::Latin1);
  static const RE2 sets_flags(R"(^\w*FLAGS=|\s-c\s)", RE2::Latin1);
  static const RE2 by_setuptools(R"(\s-c (\S+) -o build/temp\.)", RE2::Latin1);
  static const RE2 building(R"(^building '([\w.]+)' extension)", RE2::Latin1);
  if (native_cpu_.empty() && (contains(line, "=native") || contains(line, "-xHost"))) {
    const bool is_unmarked = !guards_.compiler_marks_native_cpu || contains(line, "clang");
    if (!RE2::PartialMatch(line, for_rust, &native_cpu_) && is_unmarked &&
        RE2::PartialMatch(line, sets_flags))
      RE2::PartialMatch(line, for_c, &native_cpu_);
  }
  static const RE2 isa(
      R"(\s(-mavx\S*|-mfma|-mbmi2?|-march=(?:x86-64-v[34]|haswell|broadwell|skylake\S*|core-avx2|\w+lake\S*|znver\d))(?:\s|$))",
      RE2::Latin1);
  if (line.starts_with("CFLAGS=") || line.starts_with("CXXFLAGS="))
    RE2::PartialMatch(replace_all(line, "FLAGS=", " "), isa, &isa_in_variable_);
  if (std::string file; contains(line, " -o build/temp.") && RE2::PartialMatch(line, by_setuptools, &file)) {
    // Python's own flags always have one.
    if (!contains(line, " -O")) unoptimised_.push_back(file);
    std::string option;
    RE2::PartialMatch(line, isa, &option);
    isa_by_file_.insert(option);
  }
  if (extension_.empty()) RE2::PartialMatch(line, building, &extension_);
}

void BuildWatch::judge_pure(const std::string& wheel, const store::Tree& project, const store::Store& store,
                            std::vector<std::string>& warnings) const {
  const bool declares = declares_extensions(project, store);
  // A failure shows no warnings, and one of them may say what it lacked.
  const std::string hint = wheel::accept_hint("pure", "give the build what the extension needs");
  const std::string full_hint = join_names({hint, join(warnings, "; ")}, "; ");
  if (!extension_.empty()) {
    throw Error(Fault::step,
                fmt::format("{} is pure Python, since the extension {} failed to build", wheel, extension_),
                full_hint);
  }
  const std::string message =
      wheel + " is pure Python, though the project's settings are for compiled wheels";
  if (declares && is_cibuildwheel_) throw Error(Fault::step, message, full_hint);
  if (declares) warnings.push_back(fmt::format("{} ({})", message, hint));
}

void BuildWatch::judge(const store::Tree& source, const store::Tree& wheels, const store::Store& store,
                       std::vector<std::string>& warnings) {
  const store::Tree project = source.subtree(guards_.subdir);
  for (const auto& [path, entry] : source.entries()) {
    if (!entry.is_file() || !source::is_named(source::parent_of(path), {".cargo"})) continue;
    // Cargo reads those of its folder and of the folders above.
    const std::string folder = source::parent_of(source::parent_of(path));
    if (folder.empty() || (guards_.subdir + '/').starts_with(folder + '/'))
      take_log('\n' + store.read_blob(entry.blob.digest) + '\n');
  }
  for (const auto& [name, blob] : query::wheels_in(wheels)) {
    compare_with_published(guards_.published_modules, name, blob, store, warnings);
    if (!name.ends_with("-any.whl")) {
      if (native_cpu_.empty() || guards_.allow_native_cpu) continue;
      throw Error(Fault::step,
                  fmt::format("{} was compiled with {}, so it may crash on any processor but this machine's",
                              name, native_cpu_),
                  std::string(wheel::native_cpu_hint));
    }
    if (!guards_.allowed.contains("pure") && !holds_a_library(blob, store))
      judge_pure(name, project, store, warnings);
  }
  // In only some files, it is for code that is chosen at run time.
  const std::string isa = isa_by_file_.empty() ? isa_in_variable_ : *isa_by_file_.begin();
  if (!isa.empty() && !guards_.allow_native_cpu) {
    warnings.push_back(fmt::format("all was compiled with {}, so the wheel crashes on older processors ({})",
                                   isa, wheel::native_cpu_hint));
  }
  if (!unoptimised_.empty() && !guards_.allowed.contains("unoptimised")) {
    warnings.push_back(fmt::format(
        "compiled without optimisation, because CFLAGS or CXXFLAGS displaced Python's own flags: {} ({})",
        list_some(unoptimised_), wheel::accept_hint("unoptimised", "add -O2 to them")));
  }
}

}  // namespace ww::python
