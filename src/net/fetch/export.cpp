#include "net/fetch/export.h"

#include "core/base/text.h"

namespace ww::fetch {

bool export_file(const store::Store& store, const std::string& file, const Digest& digest,
                 const fs::path& folder) {
  const fs::path by_digest = make_folders(folder / "sha256") / digest.hex();
  const bool is_new = !fs::is_regular_file(by_digest) || digest_of_file(by_digest) != digest;
  if (is_new) {
    AtomicFile copy(by_digest);
    store.read_blob(digest, [&](std::string_view piece) { copy.file().write(piece); });
    copy.commit();
  }
  // The name is for people and for other tools, so a taken one, or a disk without links, is no fault.
  std::error_code ignored;
  fs::create_symlink("sha256/" + digest.hex(), folder / base_name(file), ignored);
  return is_new;
}

}  // namespace ww::fetch
