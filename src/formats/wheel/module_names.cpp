// The guard `wrong-python`: an extension module with a suffix that a Python of the wheel's tags does not look
// for.
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "formats/packaging/version.h"
#include "formats/wheel/checks.h"

namespace ww::wheel {
namespace {

using packaging::Interpreter;

// From this Python 3 on there is abi3t (PEP 803), and free-threaded builds no longer look for abi3.
constexpr unsigned first_with_abi3t = 15;

// "pkg/m.cpython-312-x86_64-linux-gnu.so" is the module "pkg/m", for the ABI "cp312" and the machine
// "x86_64".
struct ModuleFile {
  const Binary* binary = nullptr;
  std::string module;
  std::string abi;      // as a wheel's tag spells it
  std::string machine;  // empty unless it is CPython's name for one

  bool is_stable() const { return abi.starts_with("abi3"); }
};

std::optional<ModuleFile> as_module_file(const Binary& binary) {
  static const RE2 form(
      R"((.*)\.(?:cpython-(\w+)|(abi3t?)|(pypy\d+-\w+|graalpy\d+-\d+-native))(?:-(\w+)-[\w-]+)?\.so)");
  ModuleFile file{.binary = &binary};
  std::string cpython;
  std::string other;
  if (!RE2::FullMatch(binary.member, form, &file.module, &cpython, &file.abi, &other, &file.machine))
    return std::nullopt;
  if (!cpython.empty()) file.abi = "cp" + cpython;
  if (other.empty()) return file;
  file.abi = replace_all(other, "-", "_");
  file.machine.clear();
  return file;
}

// setuptools names a library for ctypes as it names a module. A wheel for no ABI may hold one.
bool is_plain_library(const WheelName& name, const Binary& binary) {
  return contains(name.abis, "none") &&
         std::ranges::none_of(binary.elf.python_exports, [](const std::string& symbol) {
           return symbol.starts_with("PyInit") || symbol.starts_with("PyModExport");
         });
}

bool names_another_machine(const ModuleFile& file) {
  static const std::map<std::string, std::string> architectures{
      {"aarch64", "aarch64"}, {"arm", "armv7l"},  {"i386", "i686"},    {"powerpc64le", "ppc64le"},
      {"riscv64", "riscv64"}, {"s390x", "s390x"}, {"x86_64", "x86_64"}};
  const auto named = architectures.find(file.machine);
  const elf::Architecture* own = file.binary->elf.architecture;
  return named != architectures.end() && own != nullptr && named->second != own->name;
}

bool looks_for(const Interpreter& python, const ModuleFile& file) {
  if (python.is_graalpy()) return matches_glob(fmt::format("graalpy*_3{}_native", python.minor), file.abi);
  if (!python.is_cpython()) return file.abi.starts_with(fmt::format("pypy3{}_", python.minor));
  // Before 3.8 the ABI has letters such as "m" after the version.
  if (!file.is_stable()) return RE2::FullMatch(file.abi, python.tag() + "[dmu]*");
  if (file.abi == "abi3t") return python.minor >= first_with_abi3t;
  return !python.free_threaded || python.minor < first_with_abi3t;
}

// The oldest Python of each tag and, where a tag has no end, a later one that stands for the rest.
std::vector<Interpreter> promised_pythons(const WheelName& name) {
  std::vector<Interpreter> pythons;
  for (const std::string& tag : name.pythons) {
    const bool is_generic = tag.starts_with("py3");
    // "py3" has no oldest that matters, so any from before abi3t will do.
    std::optional<Interpreter> oldest = Interpreter::of_tag(tag == "py3" ? "cp39"
                                                            : is_generic ? "cp" + tag.substr(2)
                                                                         : tag);
    if (!oldest) continue;
    for (const std::string& abi : name.abis) {
      const bool is_open = abi.starts_with("abi3") || is_generic;
      if (abi.starts_with("cp") && !abi.starts_with(tag)) continue;
      oldest->free_threaded = abi.ends_with('t');
      pythons.push_back(*oldest);
      if (is_open) pythons.emplace_back(*oldest).minor = std::max(oldest->minor + 1, first_with_abi3t);
    }
  }
  return pythons;
}

Finding wrong_python(const ModuleFile& file, std::string_view fault, std::string_view cure) {
  const std::string& member = file.binary->member;
  return guard_finding("wrong-python", member, fmt::format("{} {}", member, fault), cure);
}

// A file that no Python of the wheel would ever load.
std::optional<Finding> check_file(const WheelName& name, const ModuleFile& file, std::string_view built_for) {
  if (names_another_machine(file)) {
    return wrong_python(file,
                        fmt::format("is named for {}, so no Python for {} imports it", file.machine,
                                    file.binary->elf.architecture->name),
                        "take its suffix from the build's own Python");
  }
  if (file.is_stable()) return std::nullopt;
  const std::optional<Interpreter> builder = Interpreter::of_tag(built_for);
  const bool suits_tags = std::ranges::count(name.abis, "none") + contains(name.abis, file.abi);
  if (suits_tags && (!builder || looks_for(*builder, file))) return std::nullopt;
  const std::string expected = suits_tags ? std::string(built_for) : join(name.abis, ".");
  return wrong_python(
      file, fmt::format("is an extension for {} alone, in a wheel for {}", file.abi, expected),
      name.is_abi3() ? "build it for the limited API, so that it is named *.abi3.so, drop the abi3 tag"
                     : "build from a clean source, since it is probably left from an earlier build");
}

// `files` are all of one module.
std::optional<Finding> check_module(const WheelFile& wheel, const std::vector<ModuleFile>& files,
                                    const std::vector<Interpreter>& pythons) {
  const ModuleFile& first = files.front();
  if (wheel.find(first.module + ".so") != nullptr) return std::nullopt;
  const auto left_out = std::ranges::find_if(pythons, [&](const Interpreter& python) {
    return std::ranges::none_of(files, [&](const ModuleFile& file) { return looks_for(python, file); });
  });
  if (left_out == pythons.end()) return std::nullopt;
  const WheelName& name = wheel.name();
  Finding finding = wrong_python(
      first,
      fmt::format("has a suffix that Python {} does not import, though the tag {}-{} promises that Python",
                  left_out->version(), join(name.pythons, "."), join(name.abis, ".")),
      "make the wheel's tag and the module's suffix agree");
  // A wheel for no ABI may hold the module in Python too, or once for each Python that its makers support.
  const bool is_deliberate = files.size() > 1 || wheel.find(first.module + ".py") != nullptr;
  if (contains(name.abis, "none") && is_deliberate) finding.severity = Severity::warning;
  return finding;
}

}  // namespace

Findings check_module_names(const WheelFile& wheel, const std::vector<Binary>& binaries,
                            std::string_view built_for) {
  Findings findings;
  std::map<std::string, std::vector<ModuleFile>> modules;
  for (const Binary& binary : binaries) {
    const std::optional<ModuleFile> file = as_module_file(binary);
    if (!file || is_plain_library(wheel.name(), binary)) continue;
    if (std::optional<Finding> finding = check_file(wheel.name(), *file, built_for)) {
      findings.push_back(std::move(*finding));
    } else {
      modules[file->module].push_back(*file);
    }
  }
  // check_purity() has the better word for that.
  if (wheel.name().is_pure()) return findings;
  std::vector<Interpreter> pythons = promised_pythons(wheel.name());
  if (const std::optional<Interpreter> builder = Interpreter::of_tag(built_for)) pythons.push_back(*builder);
  for (const auto& [module, files] : modules) {
    if (std::optional<Finding> finding = check_module(wheel, files, pythons))
      findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace ww::wheel
