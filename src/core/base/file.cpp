#include "core/base/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/base/error.h"
#include "core/base/stop_scope.h"

namespace ww {
namespace {

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

fs::path draft_name_beside(const fs::path& target) {
  return folder_of(target) / (".wheelworks-" + unique_name() + ".tmp");
}

}  // namespace

Fd& Fd::operator=(Fd&& other) noexcept {
  const Fd old(std::exchange(fd_, other.release()));
  return *this;
}

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("create", "a pipe");
  reader = Fd(ends[0]);
  writer = Fd(ends[1]);
}

File::File(const fs::path& path, int flags, mode_t mode)
    : fd_(::open(path.c_str(), flags | O_CLOEXEC, mode)), name_(path.native()) {
  if (!fd_) throw_errno((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", name_);
}

File File::for_reading(const fs::path& path) {
  return {path, O_RDONLY};
}

std::optional<File> File::for_reading_if_present(const fs::path& path) {
  Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (fd) return File(std::move(fd), path.native());
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  throw_errno("read", path.native());
}

File File::in_memory(std::string_view content) {
  File file(Fd(::memfd_create("input", MFD_CLOEXEC)), "a file in memory");
  if (file.fd() < 0) throw_errno("make", file.name());
  file.write(content);
  file.seek(0);
  return file;
}

File File::for_writing(const fs::path& path, mode_t mode) {
  return {path, O_WRONLY | O_CREAT | O_TRUNC, mode};
}

std::uint64_t File::size() const {
  struct stat status{};
  if (::fstat(fd(), &status) != 0) throw_errno("examine", name_);
  return static_cast<std::uint64_t>(status.st_size);
}

std::size_t File::read(char* buffer, std::size_t capacity) {
  while (true) {
    const ssize_t count = ::read(fd(), buffer, capacity);
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw_errno("read", name_);
  }
}

void File::read_into(const ByteSink& sink) {
  using Buffer = std::array<char, std::size_t{96} * 1024>;
  const auto buffer = std::make_unique_for_overwrite<Buffer>();
  // A small file is read even after a stop, since winding up may need it.
  bool is_first = true;
  while (const std::size_t count = read(buffer->data(), buffer->size())) {
    if (!std::exchange(is_first, false)) StopScope::check();
    sink({buffer->data(), count});
  }
}

std::string File::read_all() {
  std::string content;
  content.reserve(size());
  read_into([&](std::string_view piece) { content += piece; });
  return content;
}

void File::write(std::string_view data) {
  constexpr std::size_t most_at_once = std::size_t{16} << 20U;
  while (!data.empty()) {
    if (data.size() > most_at_once) StopScope::check();
    const ssize_t count = ::write(fd(), data.data(), std::min(data.size(), most_at_once));
    if (count < 0 && errno != EINTR) throw_errno("write", name_);
    if (count > 0) data.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::seek(std::uint64_t offset) {
  if (::lseek(fd(), static_cast<off_t>(offset), SEEK_SET) < 0) throw_errno("seek in", name_);
}

void File::set_mode(mode_t mode) {
  if (::fchmod(fd(), mode) != 0) throw_errno("set the mode of", name_);
}

void File::sync() {
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (::fsync(fd()) != 0 && errno != EINVAL) throw_errno("write", name_);
}

void File::close() {
  if (::close(fd_.release()) != 0 && errno != EINTR) throw_errno("write", name_);
}

AtomicFile::AtomicFile(fs::path target, mode_t mode) : target_(std::move(target)), file_(open_draft(mode)) {}

File AtomicFile::open_draft(mode_t mode) {
  try {
    // A file with no name leaves nothing behind when the process is killed. Naming it later needs /proc.
    if (::access("/proc/self/fd", X_OK) == 0) return {folder_of(target_), O_RDWR | O_TMPFILE, mode};
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): not every file system has O_TMPFILE
  }
  draft_ = draft_name_beside(target_);
  return {draft_, O_RDWR | O_CREAT | O_EXCL, mode};
}

AtomicFile::~AtomicFile() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void AtomicFile::commit(bool sync) {
  if (sync) file_.sync();
  if (draft_.empty()) {
    const std::string self = fmt::format("/proc/self/fd/{}", file_.fd());
    draft_ = draft_name_beside(target_);
    if (::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw_errno("write", target_.native());
    }
  }
  file_.close();
  if (::rename(draft_.c_str(), target_.c_str()) != 0) throw_errno("write", target_.native());
  draft_.clear();
  if (sync) File(folder_of(target_), O_RDONLY | O_DIRECTORY).sync();
}

MappedFile::MappedFile(const fs::path& path) {
  const File file = File::for_reading(path);
  const std::size_t size = file.size();
  if (size == 0) return;
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.fd(), 0);
  if (start == MAP_FAILED) throw_errno("read", path.native());
  mapping_.reset(start, [size](void* mapped) { ::munmap(mapped, size); });
  bytes_ = {static_cast<const char*>(start), size};
}

std::string read_file(const fs::path& path) {
  return File::for_reading(path).read_all();
}

std::optional<std::string> read_file_if_present(const fs::path& path) {
  std::optional<File> file = File::for_reading_if_present(path);
  if (!file) return std::nullopt;
  return file->read_all();
}

void write_file(const fs::path& path, std::string_view content, mode_t mode) {
  File file = File::for_writing(path, mode);
  file.write(content);
  file.close();
}

void write_file_atomically(const fs::path& path, std::string_view content) {
  AtomicFile draft(path);
  draft.file().write(content);
  draft.commit();
}

Digest digest_of_file(const fs::path& path) {
  Hasher hasher;
  File::for_reading(path).read_into([&](std::string_view piece) { hasher.update(piece); });
  return hasher.finish();
}

std::string unique_name() {
  std::uint64_t value = 0;
  if (::getrandom(&value, sizeof value, 0) < 0) throw_errno("get", "random bytes");
  return fmt::format("{:016x}", value);
}

}  // namespace ww
