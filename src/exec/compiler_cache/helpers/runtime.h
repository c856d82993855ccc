// The little of a C library that launch.c needs.
#include <fcntl.h>
#include <unistd.h>

#include "core/base/system_call.h"

enum { longest_path = 4096 };

static char** environment;

static long length_of(const char* text) {
  long length = 0;
  while (text[length] != 0) ++length;
  return length;
}

static int starts_with(const char* text, const char* start) {
  while (*start != 0 && *text == *start) ++text, ++start;
  return *start == 0;
}

static inline int ends_with(const char* text, const char* end) {
  const long extra = length_of(text) - length_of(end);
  return extra >= 0 && starts_with(text + extra, end);
}

static inline int equals(const char* text, const char* other) {
  return length_of(text) == length_of(other) && starts_with(text, other);
}

static int contains(const char* text, const char* part) {
  while (*text != 0 && !starts_with(text, part)) ++text;
  return *text != 0;
}

// In `list` a space ends each word, and `*` stands for any rest.
static int is_listed(const char* word, const char* list) {
  while (*list != 0) {
    const char* rest = word;
    while (*list != ' ' && *list != '*' && *list == *rest) ++list, ++rest;
    if (*list == '*' || (*list == ' ' && *rest == 0)) return 1;
    while (*list++ != ' ') continue;
  }
  return 0;
}

static const char* last_part(const char* path) {
  for (const char* at = path; *at != 0; ++at) {
    if (*at == '/') path = at + 1;
  }
  return path;
}

// Only for uses in which a clash costs no more than time.
static inline unsigned long hashed(unsigned long hash, const char* bytes, long size) {
  for (unsigned long word = 0; size >= 8; bytes += 8, size -= 8) {
    __builtin_memcpy(&word, bytes, 8);
    hash = (hash ^ word ^ hash >> 32) * 0x100000001b3UL;
  }
  for (; size > 0; --size) hash = (hash ^ (unsigned char)*bytes++) * 0x100000001b3UL;
  return hash;
}

// Returns the new end.
static char* append(char* to, const char* from, char stop) {
  while (*from != 0 && *from != stop) *to++ = *from++;
  *to = 0;
  return to;
}

static char* append_number(char* to, unsigned long number) {
  if (number >= 10) to = append_number(to, number / 10);
  const char digit[] = {(char)('0' + number % 10), 0};
  return append(to, digit, 0);
}

// Empty if it is not set.
static inline char* variable(const char* name_and_sign) {
  for (char** each = environment; *each != 0; ++each) {
    if (starts_with(*each, name_and_sign)) return *each + length_of(name_and_sign);
  }
  return "";
}

static long open_file(const char* path, long flags) {
  return call(SYS_openat, AT_FDCWD, (long)path, flags, 0666, 0);
}

// Gives null on failure.
static void* map_memory(long size, long protection, long flags, long file) {
  const long start = call(SYS_mmap, 0, size, protection, flags, file);
  return start < 0 ? 0 : (void*)start;  // NOLINT(performance-no-int-to-ptr): the kernel gives a number
}

static int exists(const char* path) {
  return call(SYS_faccessat, AT_FDCWD, (long)path, 0, 0, 0) == 0;
}

// Looks for a file in a list such as PATH, and gives the rest of the list, or null if none has it. `found`
// has room for twice the longest path.
static const char* find_in_folders(const char* folders, const char* name, char* found, int how) {
  while (*folders != 0) {
    const char* folder = folders;
    long length = 0;
    while (folder[length] != 0 && folder[length] != ':') ++length;
    folders += length + (folder[length] == ':');
    if (length >= longest_path) continue;
    append(append(append(found, length == 0 ? "." : folder, ':'), "/", 0), name, 0);
    if (call(SYS_faccessat, AT_FDCWD, (long)found, how, 0, 0) == 0) return folders;
  }
  return 0;
}

// Gives nothing if `file` is not open. `path` has room for the longest and its end.
static void find_real_path(long file, char* path) {
  char link[40];
  append_number(append(link, "/proc/self/fd/", 0), file);
  const long length = file < 0 ? 0 : call(SYS_readlinkat, AT_FDCWD, (long)link, (long)path, longest_path, 0);
  path[length < 0 ? 0 : length] = 0;
}

static void leave(long status) {
  call(SYS_exit_group, status, 0, 0, 0, 0);
}

static void run(char** words) {
  static const char complaint[] = ": command not found\n";
  call(SYS_execve, (long)words[0], (long)words, (long)environment, 0, 0);
  call(SYS_write, 2, (long)words[0], length_of(words[0]), 0, 0);
  call(SYS_write, 2, (long)complaint, sizeof complaint - 1, 0, 0);
  leave(127);
}

// Gives its exit status, as a shell would. With an `output` other than 1, its complaints are dropped.
static int run_child(char** words, char** variables, int output) {
  const long child = call(SYS_clone, 17 /* SIGCHLD */, 0, 0, 0, 0);
  if (child == 0) {
    if (output != 1) {
      call(SYS_dup3, output, 1, 0, 0, 0);
      call(SYS_dup3, open_file("/dev/null", O_WRONLY), 2, 0, 0, 0);
    }
    environment = variables;
    run(words);
  }
  int status = 0;
  if (child < 0 || call(SYS_wait4, child, (long)&status, 0, 0, 0) != child) return 1;
  return (status & 127) != 0 ? 128 + (status & 127) : status >> 8;
}

// This function does not return.
static void start(char** given);

__attribute__((used)) static void begin(long* stack) {
  char** words = (char**)(stack + 1);
  environment = words + stack[0] + 1;
  start(words);
}

#if defined(__x86_64__)
__asm__(".text\n.globl _start\n_start: mov %rsp, %rdi\nand $-16, %rsp\ncall begin\n");
#else
__asm__(".text\n.globl _start\n_start: mov x0, sp\nbl begin\n");
#endif
