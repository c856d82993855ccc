// The little of a C library that launch.c and watch_crates.c need.
#include <fcntl.h>

#include "base/system_call.inc"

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

// Returns the new end.
static char* append(char* to, const char* from, char stop) {
  while (*from != 0 && *from != stop) *to++ = *from++;
  *to = 0;
  return to;
}

static long open_file(const char* path, long flags) {
  return call(SYS_openat, AT_FDCWD, (long)path, flags, 0666, 0);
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

// Each program defines it. It does not return.
static void start(char** words);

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
