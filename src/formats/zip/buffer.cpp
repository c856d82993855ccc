#include "formats/zip/buffer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "core/base/error.h"
#include "core/base/folder.h"

namespace ww::zip {
namespace {

// From here on the kernel's zero pages, mapped in one call, cost less than clearing memory from the heap.
constexpr std::size_t smallest_mapped = std::size_t{256} << 10U;

char* map(std::size_t size, int flags, int fd) {
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (start == MAP_FAILED) throw_errno("get memory for", "a member of a wheel");
  return static_cast<char*>(start);
}

char* map_temporary_file(std::size_t size) {
  const TempFolder folder;
  const File file(folder / "member", O_RDWR | O_CREAT | O_EXCL, 0600);
  // A full disk is an error now, and would be a SIGBUS later.
  errno = ::posix_fallocate(file.fd(), 0, static_cast<off_t>(size));
  if (errno != 0) throw_errno("write", file.name());
  return map(size, MAP_SHARED, file.fd());
}

char* allocate(std::size_t size) {
  if (size < smallest_mapped) return new char[size]();
  if (size > Buffer::largest_in_memory) return map_temporary_file(size);
  return map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1);
}

}  // namespace

Buffer::Buffer(std::size_t size) : bytes_(allocate(size), {size}) {}

Buffer Buffer::copy_of(std::string_view bytes) {
  Buffer buffer(bytes.size());
  std::copy_n(bytes.data(), bytes.size(), buffer.bytes_.get());
  return buffer;
}

void Buffer::Release::operator()(char* bytes) const {
  if (size < smallest_mapped) {
    delete[] bytes;
  } else {
    ::munmap(bytes, size);
  }
}

}  // namespace ww::zip
