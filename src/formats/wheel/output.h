// A wheel being put together: the members of another, some of them replaced, and a fresh RECORD.
#pragma once

#include <functional>
#include <map>

#include "formats/wheel/wheel_file.h"
#include "formats/zip/writer.h"

namespace ww::wheel {

class Output {
 public:
  // `wheel` must outlive it.
  Output(const WheelFile& wheel, const Contents& contents);

  // `make` is called once, on any thread, when the member's turn comes. `size` is about what it returns.
  void put(const std::string& name, bool executable, std::uint64_t size, std::function<zip::Buffer()> make);
  void put_text(const std::string& name, std::string text, bool executable = false);

  // Renames .dist-info and .data. Call it after any put().
  void set_version(const std::string& version);

  // In the order of the names' bytes, but with .dist-info last and RECORD at the very end.
  void write(const fs::path& path, const zip::WriterOptions& options) const;

 private:
  struct Item {
    bool executable = false;
    std::uint64_t size = 0;
    std::function<zip::Buffer()> make;
    const zip::Member* copy_of = nullptr;  // in place of `make`
    Digest digest;                         // of `copy_of`
  };
  using Batch = std::vector<const std::pair<const std::string, Item>*>;

  std::vector<Batch> batches() const;
  // Returns their rows of RECORD.
  static std::string write_batch(const Batch& batch, zip::Writer& writer, const zip::WriterOptions& options);

  const WheelFile& wheel_;
  std::string dist_info_ = wheel_.info_path("");
  std::map<std::string, Item> items_;
};

// Whether an Output wrote this file, in any release, and nobody has changed it. Its layout shows that.
bool is_our_wheel(const fs::path& path);

}  // namespace ww::wheel
