// Stands before the compilers on a build's PATH. It acts by the name that it is called under:
//
//   gcc, rustc...  runs the real one: through ccache if that can serve, and otherwise as `in-slot` does
//   preprocess     for ccache: runs the preprocessor, then waits for any build that is compiling the same
//   in-slot        waits for one of the slots that all steps of the run share, and runs its arguments
//   take-turn      waits for the lock on its standard input, for cargo.sh
//
// Each lock lies with an open file that the compiler inherits, so none outlives its holder.
// The paths are those of script/compilers.cpp.
#define _GNU_SOURCE
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>

#define HOME "/build/.compilers"

#include "script/helpers/runtime.inc"

#include "script/helpers/lookups.inc"

enum { turns_fd = 200, most_words = 1 << 17 };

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
static void run_in_slot(char** words) {
  static char path[] = HOME "/slots/0000";
  static const struct timespec pause = {.tv_nsec = 5000000};
  for (int slot = 0;; ++slot) {
    for (int digit = 0, rest = slot; digit < 4; ++digit, rest /= 10)
      path[sizeof path - 2 - digit] = '0' + rest % 10;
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
  run(words);
}

static void print(const char* text, long size) {
  if (call(SYS_write, 1, (long)text, size, 0, 0) != size) leave(1);
}

static int contains(const char* text, const char* part) {
  while (*text != 0 && !starts_with(text, part)) ++text;
  return *text != 0;
}

// `name` is what follows the opening quote of a line marker.
static void print_marked_file(const char* name) {
  static char path[longest_path];
  long length = 0;
  for (; name[length] != '"'; ++length) {
    if (name[length] == '\\' || length == longest_path - 1) leave(1);
    path[length] = name[length];
  }
  path[length] = 0;
  note_marker(path, name + length + 1);
  if ((starts_with(path, "/usr/") || starts_with(path, "/opt/")) && !contains(path, "/../")) return;
  // Markers also name the working folder, and whatever #line said.
  const long file = ends_with(path, "//") ? -1 : open_file(path, O_RDONLY);
  if (file < 0) return;
  long sent = 0;
  while ((sent = call(SYS_sendfile, 1, file, 0, 1 << 30, 0)) > 0) continue;
  if (sent < 0) leave(1);
  call(SYS_close, file, 0, 0, 0, 0);
}

// The preprocessor drops comments and blank space, which debugging information and source_location count, and
// passes over some branches that a pragma has the compiler take. So ccache is also shown each file as it is.
// A failure here makes it run the compiler plainly.
static void preprocess(char** words) {
  const int status = run_noting_lookups(words);
  // ccache takes the output in a file, so it can be searched where it lies. The quote ends any search.
  const long size = call(SYS_lseek, 1, 0, SEEK_END, 0, 0);
  if (status != 0 || size <= 0) leave(1);
  print("\"", 1);
  const char* text = (const char*)call(SYS_mmap, 0, size + 1, PROT_READ, MAP_SHARED | MAP_POPULATE, 1);
  if ((long)text < 0) leave(1);
  unsigned long hash = 0xcbf29ce484222325UL;
  for (char** word = words; *word != 0; ++word) {
    if (**word == '-' && !starts_with(*word, "-I") && !starts_with(*word, "-D"))
      hash = hashed(hash, *word, length_of(*word));
    // ccache does not hash what a prefix map says, though debugging information holds it.
    if (starts_with(*word, "-f") && contains(*word, "-prefix-")) print(*word, length_of(*word) + 1);
  }
  for (const char* at = text; at < text + size; ++at) {
    if (*at != '.' && *at != '#') continue;
    // The assembler would read a file that nobody has seen.
    if (starts_with(at, ".include ") || starts_with(at, ".include\\")) leave(1);
    if (starts_with(at, "# 1 \"") && (at == text || at[-1] == '\n')) print_marked_file(at + 5);
  }
  save_lookups();
  // ccache holds the same open file, and so keeps the turn until it has stored its result.
  static struct flock turn = {.l_type = F_WRLCK, .l_len = 1};
  turn.l_start = (long)(hashed(hash, text, size) >> 2);
  call(SYS_fcntl, turns_fd, F_OFD_SETLKW, (long)&turn, 0, 0);
  leave(0);
}

// Takes our own folder off PATH, so that nothing below waits for a second slot, and finds the program there.
static char* find_program(const char* name, int without_other_ccache) {
  static char found[2 * longest_path];
  char* path = variable("PATH=");
  char* kept = path;
  for (const char* folder = path; *folder != 0;) {
    long length = 0;
    while (folder[length] != 0 && folder[length] != ':') ++length;
    const int is_ours = starts_with(folder, HOME "/bin") ||
                        (without_other_ccache && starts_with(folder, "/opt/tools/ccache"));
    if (!is_ours && found[0] == 0 && length < longest_path) {
      append(append(append(found, length == 0 ? "." : folder, ':'), "/", 0), name, 0);
      if (call(SYS_faccessat, AT_FDCWD, (long)found, 1 /* X_OK */, 0, 0) != 0) found[0] = 0;
    }
    length += folder[length] == ':';
    for (long at = 0; at < length && !is_ours; ++at) *kept++ = folder[at];
    folder += length;
  }
  if (*path != 0) *kept = 0;
  if (found[0] == 0) append(append(found, "/usr/bin/", 0), name, 0);
  return found;
}

static int is_source(const char* word) {
  return *word != '-' && (ends_with(word, ".c") || ends_with(word, ".cc") || ends_with(word, ".cpp") ||
                          ends_with(word, ".cxx") || ends_with(word, ".c++") || ends_with(word, ".C"));
}

// ccache's namespace covers the image apart from its Pythons, so there a compiler is known by its real path.
static int find_in_image(const char* compiler, char* real_path) {
  find_real_path(open_file(compiler, O_PATH | O_CLOEXEC), real_path);
  return (starts_with(real_path, "/usr/") || starts_with(real_path, "/opt/")) &&
         !starts_with(real_path, "/opt/python/");
}

// With our settings alone, since a project's own could make it sloppy. `words` has room before it.
// Returns if it cannot serve.
static void run_ccache(char** words) {
  static char* variables[most_words];
  static char check[2 * longest_path] = "CCACHE_COMPILERCHECK=string:";
  char* compiler = check + length_of(check);
  if (!find_in_image(words[0], compiler)) return;
  int count = 0;
  variables[count++] = "CCACHE_CONFIGPATH=" HOME "/ccache.conf";
  variables[count++] = check;
  count += allow_direct_mode(compiler, words, variables + count);
  for (char** each = environment; *each != 0 && count < most_words - 1; ++each) {
    if (!starts_with(*each, "CCACHE_") || starts_with(*each, "CCACHE_STATSLOG=")) variables[count++] = *each;
  }
  call(SYS_dup3, open_file(HOME "/cache/turns", O_RDWR | O_CREAT | O_CLOEXEC), turns_fd, 0, 0, 0);
  *--words = "/build/ccache/bin/ccache";
  call(SYS_execve, (long)words[0], (long)words, (long)variables, 0, 0);
}

static void start(char** words) {
  const char* name = words[0];
  for (const char* at = name; *at != 0; ++at) {
    if (*at == '/') name = at + 1;
  }
  if (equals(name, "take-turn")) leave(call(SYS_flock, 0, LOCK_EX, 0, 0, 0) != 0);
  if (equals(name, "preprocess")) preprocess(words + 1);
  if (equals(name, "in-slot")) run_in_slot(words + 1);

  int compiles = 0;
  int has_source = 0;
  for (char** word = words + 1; *word != 0; ++word) {
    compiles |= equals(*word, "-c") || equals(*word, "--crate-name");
    has_source |= is_source(*word);
  }
  const int caches = call(SYS_faccessat, AT_FDCWD, (long)(HOME "/ccache.conf"), 0, 0, 0) == 0;
  words[0] = find_program(name, caches);
  if (caches && compiles && has_source) run_ccache(words);
  if (compiles) run_in_slot(words);
  run(words);
}
