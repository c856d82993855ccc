#include "formats/wheel/installed_files.h"

#include <re2/re2.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::wheel {
namespace {

// The folders of a wheel's metadata and data are named after its version.
std::string installed_path(std::string member) {
  static const RE2 into_library(R"(^[^/]+\.data/p\w+lib/)");
  static const RE2 elsewhere(R"(^[^/]+\.data/)");
  RE2::Replace(&member, into_library, "");
  RE2::Replace(&member, elsewhere, ".data/");
  return member;
}

// Names of the linker's, of a C++ runtime that was linked in, and of Rust's, which have a digest in them.
bool is_incidental(const std::string& symbol) {
  static const RE2 incidental(
      R"(_init|_fini|_+(edata|end|bss_start|bss_end)_*|(__cxa_|__gxx_|_Unwind_|__dynamic_cast|__once_|rust_|__rust).*|)"
      R"(_Z(T[ISVTC]|T[hv][n\d_]+|GTt|GV)?N?K?(S[tsaiodb]|9__gnu_cxx|10__cxxabiv1|1\d__gnu_).*|_Z(n[wa]|d[la]).*|)"
      R"(_ZT[IS]P?K?D?[a-z]|_ZN.*17h[0-9a-f]{16}E|_R[A-Z].*)");
  return RE2::FullMatch(symbol, incidental);
}

// The same in another build: without mypyc's digest, and a library's version beyond its soname's.
std::string lasting_name(std::string path) {
  static const RE2 of_mypyc(R"([^/]*__mypyc\..*\.so$)");
  static const RE2 minor_version(R"((\.so\.\d+)[.\d]+$)");
  RE2::Replace(&path, of_mypyc, "__mypyc.so");
  RE2::Replace(&path, minor_version, R"(\1)");
  return path;
}

// No Python that a wheel's tags name would import a module with another CPython's suffix.
bool is_for_other_python(const std::string& member, const WheelName& wheel) {
  std::string version;
  return RE2::PartialMatch(member, R"(\.cpython-(\d+)\w*-[^/]*\.so$)", &version) &&
         std::ranges::all_of(wheel.abis, [&](const std::string& abi) {
           return abi.starts_with("cp") && !abi.starts_with("cp" + version);
         });
}

}  // namespace

std::optional<std::string> compiled_module_of(const std::string& member) {
  static const RE2 form(R"(((?:\w+/)*\w+)(?:\.(?:(?:cpython-|pypy|graalpy)[\w-]+|abi3[\w-]*))?\.so)");
  std::string path;
  // mypyc names its shared module after a digest.
  if (!RE2::FullMatch(installed_path(member), form, &path) || contains(path, "__mypyc")) return std::nullopt;
  return replace_all(path, "/", ".");
}

std::optional<Component> bundled_library_of(const std::string& member) {
  // auditwheel puts a digest into a library's name, once for each repair. Some have a version before that, as
  // libgeos-3.11.so does.
  static const RE2 form(
      R"((?:.*/)?[^/]*\.libs/(.+?)(?:-r?\d+\.[\d.]+)?(?:-r0)?(?:-[0-9a-f]{8})*(?:\.\d+)*(?:\.dev)?\.so(?:\.([\w.]+))?)");
  Component library{.reference = member};
  if (!RE2::FullMatch(member, form, &library.name, &library.version)) return std::nullopt;
  return library;
}

InstalledFiles::InstalledFiles(const WheelFile& wheel) : components(read_components(wheel)) {
  for (const zip::Member& member : wheel.members()) {
    const std::string path = installed_path(member.name);
    if (member.name.starts_with(wheel.info_path("")) || contains(path, "__pycache__/") ||
        is_for_other_python(path, wheel.name()))
      continue;
    if (const std::optional<Component> library = bundled_library_of(path)) {
      libraries[library->name] = library->version;
      RE2::PartialMatch(base_name(path), R"((?:-r?|-[0-9a-f]{8}\.)(\d+(?:\.\d+)+)[-.].*so)",
                        &releases[library->name]);
    } else if (contains(path, "__mypyc")) {
      data.insert(lasting_name(path));
    } else if (path.ends_with(".py") && !path.starts_with(".data/")) {
      modules.insert(replace_all(replace_all(path.substr(0, path.size() - 3), "/__init__", ""), "/", "."));
    } else if (elf::has_magic(member.peek(4))) {
      with_context(member.name, [&] { add_binary(lasting_name(path), member); });
    } else {
      data.insert(path);
    }
  }
}

void InstalledFiles::add_binary(const std::string& path, const zip::Member& member) {
  const zip::Buffer content = member.read();
  const std::optional<std::string> module = compiled_module_of(member.name);
  if (module) {
    modules.insert(replace_all(*module, ".__init__", ""));
    compiled_modules.insert(*module);
  } else {
    data.insert(path);
  }
  const elf::Header header = elf::Header::parse(content.view());
  if (!header.is_loadable() || header.architecture() == nullptr) return;
  const elf::Summary summary = elf::summarize(content.view());
  Binary& binary = binaries[module.value_or(path)];
  binary.traits = elf::read_build_traits(content.view(), summary);
  if (summary.is_program && !module) {
    // A repair may move a program, and leave a script in its place.
    if (member.executable || path.starts_with(".data/scripts/")) programs.insert(base_name(path));
    return;
  }
  for (std::string& symbol : elf::exported_symbols(content.view())) {
    if (!is_incidental(symbol)) binary.exports.insert(std::move(symbol));
  }
}

}  // namespace ww::wheel
