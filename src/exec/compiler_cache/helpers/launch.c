// Stands before the compilers on a build's PATH, under their names, and runs the real one:
//
// - in one of the slots that all steps of the run share;
// - so that it marks the processor that its code is for: see script/processor_marks.h;
// - through the compiler cache, if that can serve: see compiler_cache.h.
//
// Each lock lies with an open file, so none outlives its holder. The paths are those of ../launcher.h.
#define _GNU_SOURCE
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>

#define HOME "/build/.compilers"
#define CCACHE "/build/ccache/bin/ccache"
#define MARKS "/build/wheelworks/processor"
#define MARKS_OPTION "-specs=" MARKS "/gcc.specs"

#include "exec/compiler_cache/helpers/runtime.h"

static int has_spare_memory(void) {
  static char text[256];
  const long file = open_file("/proc/meminfo", O_RDONLY);
  call(SYS_read, file, (long)text, sizeof text - 1, 0, 0);
  call(SYS_close, file, 0, 0, 0, 0);
  const char* at = text;
  while (*at != 0 && !starts_with(at, "MemAvailable:")) ++at;
  long kibibytes = 0;
  for (; *at != 0 && *at != '\n'; ++at) {
    if (*at >= '0' && *at <= '9') kibibytes = kibibytes * 10 + (*at - '0');
  }
  return *at == 0 || kibibytes >= 1 << 20;
}

// While memory is short, only the first slot is given out.
static void take_slot(void) {
  static char path[] = HOME "/slots/0000";
  static const struct timespec pause = {.tv_nsec = 5000000};
  for (int slot = 0;; ++slot) {
    for (int digit = 0, rest = slot; digit < 4; ++digit, rest /= 10)
      path[sizeof path - 2 - digit] = (char)('0' + rest % 10);
    const long file = slot == 1 && !has_spare_memory() ? -1 : open_file(path, O_RDONLY);
    if (file < 0 && slot == 0) break;
    if (file >= 0) {
      const long refusal = call(SYS_flock, file, LOCK_EX | LOCK_NB, 0, 0, 0);
      if (refusal != -11 /* EWOULDBLOCK */) break;
      call(SYS_close, file, 0, 0, 0, 0);
    } else {
      call(SYS_nanosleep, (long)&pause, 0, 0, 0, 0);
      slot = -1;
    }
  }
}

#include "exec/compiler_cache/helpers/compiler_cache.h"

// So that nothing below waits for a second slot, or goes through a ccache that is not exact.
static void take_off_path(int also_other_ccache) {
  char* path = variable("PATH=");
  char* kept = path;
  for (const char* folder = path; *folder != 0;) {
    long length = 0;
    while (folder[length] != 0 && folder[length] != ':') ++length;
    const int goes =
        starts_with(folder, HOME "/bin") || (also_other_ccache && starts_with(folder, "/opt/tools/ccache"));
    length += folder[length] == ':';
    for (long at = 0; at < length && !goes; ++at) *kept++ = folder[at];
    folder += length;
  }
  if (*path != 0) *kept = 0;
}

// A script of that name may run anything, unless it is the assembled image's.
static int is_gcc(const char* real_path) {
  if (starts_with(real_path, "/opt/toolchain/")) return 1;
  if (starts_with(real_path, HOME "/")) return 0;
  char magic[5] = {0};
  call(SYS_read, open_file(real_path, O_RDONLY | O_CLOEXEC), (long)magic, 4, 0, 0);
  const char* name = last_part(real_path);
  return equals(magic, "\177ELF") && !contains(name, "clang") &&
         (contains(name, "gcc") || contains(name, "g++") || ends_with(name, "c++") ||
          contains(name, "gfortran"));
}

// `end` follows the last word.
static void add_marks_for_clang(char** words, char** end) {
  int has_source = 0;
  int is_native = 0;
  for (char** word = words + 1; word < end; ++word) {
    if (is_listed(*word, "-E -M -MM -cc1* ")) return;
    has_source |= is_source(*word);
    if (is_listed(*word, "-march=* -mcpu=* -xHost "))
      is_native = contains(*word, "=native") || (*word)[1] == 'x';
  }
  if (!has_source) return;
  *end++ = "-include";
  *end = is_native ? MARKS "/native.h" : MARKS "/by-macros.h";
}

static void start(char** given) {
  static char compiler[2 * longest_path];
  static char real_compiler[longest_path + 1];
  static char self[longest_path + 1];
  // A script may have linked another name to this one.
  call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)self, longest_path, 0);
  const char* name = last_part(self[0] != 0 ? self : given[0]);
  if (equals(name, "compile")) compile_for_ccache(given + 1);

  const int caches = exists(HOME "/ccache.conf");
  take_off_path(caches);
  const char* folders = variable("PATH=");
  do {
    folders = find_in_folders(folders, name, compiler, X_OK);
    if (folders == 0) append(append(compiler, "/usr/bin/", 0), name, 0);
    find_real_path(open_file(compiler, O_PATH | O_CLOEXEC), real_compiler);
    if (folders == 0 && equals(real_compiler, self)) leave(127);
  } while (folders != 0 && equals(real_compiler, self));

  long count = 0;
  int compiles = 0;
  for (; given[count] != 0; ++count) compiles |= is_listed(given[count], "-c --crate-name ");
  // With room for one word before them, and for two and the null after them.
  const long size = (count + 4) * (long)sizeof(char*);
  char** words = (char**)map_memory(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1) + 1;
  for (long index = 0; index < count; ++index) words[index] = index == 0 ? compiler : given[index];

  if (equals(name, "rustc")) {
    *--words = MARKS "/mark_rust.sh";
  } else if (is_gcc(real_compiler)) {
    // An assembled image's gcc reads that file by itself.
    if (!starts_with(real_compiler, "/opt/toolchain/")) words[count] = MARKS_OPTION;
    if (caches && !contains(name, "gfortran")) compile_through_cache(words, real_compiler);
  } else if (contains(last_part(real_compiler), "clang") || is_listed(name, "icc icpc icx icpx ")) {
    add_marks_for_clang(words, words + count);
  }
  if (compiles && !starts_with(real_compiler, HOME "/")) take_slot();
  run(words);
}
