// Makes C++ link as it does in the official images: against the system's libstdc++.so.6 for all that the
// policy allows, and against an archive of the compiler's own runtime only for what is newer.
//
// A whole private runtime in each library would need no more of the system, but correct programs crash on it:
// a stream that is made in one library and given a locale in another frees a pointer that was never
// allocated.
#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/elf/strip.h"
#include "steps/image/conda/assemble.h"
#include "steps/image/conda/part.h"
#include "steps/image/embedded.h"

namespace ww::image {
namespace {

void replace_in_header(store::Tree& toolchain, const std::string& name, std::string_view from,
                       std::string_view to, const store::Store& store) {
  const store::Tree before = toolchain;
  for (const auto& [path, entry] : before.entries()) {
    if (!entry.is_file() || !path.ends_with("/bits/" + name)) continue;
    const std::string text = replace_all(store.read_blob(entry.blob.digest), from, to);
    toolchain.add(path, store.put_entry(text));
  }
}

// A libstdc++ from before gcc 5 puts no facet for the newer std::string, or for char16_t, in its locales.
void use_old_string_abi(store::Tree& toolchain, const store::Store& store) {
  for (const std::string macro : {"define _GLIBCXX_USE_DUAL_ABI ", "define _GLIBCXX_USE_CXX11_ABI "})
    replace_in_header(toolchain, "c++config.h", macro + "1", macro + "0", store);
  // These lines skip the check that a locale has the facet.
  for (const char* type : {"char16_t", "char32_t"}) {
    replace_in_header(toolchain, "locale_classes.tcc",
                      fmt::format("_GLIBCXX_STD_FACET(codecvt<{}, char, mbstate_t>);", type), "", store);
  }
}

}  // namespace

void share_cxx_runtime(const AssemblyContext& assembly, const TargetSystem& system, const fs::path& compiler,
                       store::Tree& toolchain) {
  const store::Store& store = assembly.store;
  const store::Tree root = store.read_tree(system.root);
  const store::TreeEntry* shared = root.find(root.resolve("usr/lib64/libstdc++.so.6").value_or(""));
  const store::TreeEntry* whole = toolchain.find((compiler / "libstdc++.a").native());
  if (shared == nullptr || whole == nullptr) return;

  // The linker sees a copy of the system's library that has only what the policy allows.
  std::string library = elf::strip(store.read_blob(shared->blob.digest)).to_string();
  std::string archive = store.read_blob(whole->blob.digest);
  elf::undefine(archive, elf::keep_only_versions(library, system.symbol_versions));
  elf::undefine_repeats(archive);
  if (!system.symbol_versions.contains("GLIBCXX_3.4.21")) use_old_string_abi(toolchain, store);

  const TempFolder draft = store.temp_folder();
  store.copy_tree(toolchain, draft / "toolchain");
  write_file(draft / "toolchain/newer.a", archive);
  toolchain.graft(
      compiler,
      assembly.run({.root_digest = system.root,
                    .architecture = system.is_cross ? "" : system.architecture,
                    .mounts = {{.source = draft / "toolchain", .target = paths::toolchain}},
                    .argv = {"bash", "-c", std::string(embedded_files().at("finish_cxx_runtime.sh")),
                             "finish_cxx_runtime.sh", paths::toolchain + "/newer.a"},
                    .env = {{"PATH", paths::toolchain + "/bin:/usr/bin"}}}));
  toolchain.add(compiler / "libstdc++_system.so", store.put_entry(library));
  const std::string script = fmt::format("GROUP ( {0}_system.so {0}_accessors.a {0}_nonshared.a )\n",
                                         (paths::toolchain / compiler / "libstdc++").native());
  toolchain.add(compiler / "libstdc++.so", store.put_entry(script));
}

}  // namespace ww::image
