#include "formats/wheel/platform.h"

#include "core/base/text.h"

namespace ww::wheel {

std::optional<Libc> libc_of(const elf::Summary& file) {
  if (!file.interpreter.empty()) {
    return base_name(file.interpreter).starts_with("ld-musl-") ? Libc::musl : Libc::glibc;
  }
  for (const std::string& library : file.needed) {
    if (library == "libc.so" || library.starts_with("libc.musl-") || library.starts_with("ld-musl-")) {
      return Libc::musl;
    }
    if (library == "libc.so.6" || library == "libm.so.6" || is_loader(library)) return Libc::glibc;
  }
  return std::nullopt;
}

bool is_loader(std::string_view library) {
  const std::string name = base_name(library);
  return name.starts_with("ld-linux") || name.starts_with("ld64.so.") || name.starts_with("ld-musl-");
}

bool is_libpython(std::string_view library) {
  const std::string name = base_name(library);
  return matches_glob("libpython[23].so*", name) || matches_glob("libpython[23].[0-9]*.so*", name);
}

}  // namespace ww::wheel
