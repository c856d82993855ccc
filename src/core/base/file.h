// Classes and functions for reading and writing files. Every descriptor is close-on-exec, and every failure
// throws an Error that names the path.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/digest.h"

namespace ww {

namespace fs = std::filesystem;

using ByteSink = std::function<void(std::string_view)>;

// Owns a descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct Pipe {
  Pipe();

  Fd reader;
  Fd writer;
};

class File {
 public:
  // `name` is for messages.
  File(Fd fd, std::string name) : fd_(std::move(fd)), name_(std::move(name)) {}
  // `flags` and `mode` are those of open(2).
  File(const fs::path& path, int flags, mode_t mode = 0666);
  static File for_reading(const fs::path& path);
  static std::optional<File> for_reading_if_present(const fs::path& path);
  // Creates the file, or empties it.
  static File for_writing(const fs::path& path, mode_t mode = 0666);

  // A file without a name that holds `content`, for a process to read.
  static File in_memory(std::string_view content);

  int fd() const { return fd_.get(); }
  const std::string& name() const { return name_; }
  std::uint64_t size() const;

  // Returns 0 only at the end of the file.
  std::size_t read(char* buffer, std::size_t capacity);
  // Passes the rest of the file to `sink`, a piece at a time.
  void read_into(const ByteSink& sink);
  std::string read_all();
  void write(std::string_view data);
  void seek(std::uint64_t offset);
  // Sets the mode exactly, whatever the umask.
  void set_mode(mode_t mode);
  void sync();
  // The destructor closes too, but cannot report a write that failed late.
  void close();

 private:
  Fd fd_;
  std::string name_;
};

// Written beside its target, which it replaces on commit(). Without a commit it discards itself.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path target, mode_t mode = 0666);
  ~AtomicFile();

  File& file() { return file_; }
  // Renames the draft. With `sync`, the file is synced before that and its folder afterwards.
  void commit(bool sync = true);

 private:
  File open_draft(mode_t mode);

  fs::path target_;
  fs::path draft_;  // empty while the draft has no name, and after the commit
  File file_;
};

// A whole file, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);

  std::string_view bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> mapping_;
  std::string_view bytes_;
};

std::string read_file(const fs::path& path);
std::optional<std::string> read_file_if_present(const fs::path& path);
void write_file(const fs::path& path, std::string_view content, mode_t mode = 0666);
void write_file_atomically(const fs::path& path, std::string_view content);
Digest digest_of_file(const fs::path& path);

// Random characters for a name that no other process will choose.
std::string unique_name();

}  // namespace ww
