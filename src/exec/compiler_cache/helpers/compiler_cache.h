// Compiles a C or C++ file through the cache, if it can be proven that the cache changes nothing.
//
// 1. The command must be a known one: see known_options.h.
// 2. The preprocessor runs. The key is made of the options, the preprocessor's output, and each file that it
//    read. The output shows every header that was sought; the files show the columns that it drops.
// 3. ccache looks the key up. It only stores: it sees the key as two extra files, and its compiler is this
//    program, under the name `compile`.
// 4. On a miss, that runs gcc and has the compiler and the assembler list what they read. Unless that is just
//    what the key holds, the object is used but ccache is told of a failure, so it stores nothing.
#include "exec/compiler_cache/helpers/known_options.h"

// Files in memory, which every process below inherits.
enum { turns_fd = 200, key_fd, files_fd, command_fd, list_fd, assembler_list_fd, files_again_fd };
#define KEY_PATHS "/proc/self/fd/201:/proc/self/fd/202"
#define LIST_PATH "/proc/self/fd/204"
#define ASSEMBLER_LIST_PATH "/proc/self/fd/205"

enum { compiled_but_unproven = 99 };  // an exit status that gcc does not use

struct text {
  const char* start;
  long size;
};

static int make_memory_file(int fd) {
  const long made = call(SYS_memfd_create, (long)"compiler cache", MFD_CLOEXEC, 0, 0, 0);
  return call(SYS_dup3, made, fd, 0, 0, 0) == fd;
}

static int write_string(int fd, const char* string) {
  const long size = length_of(string) + 1;
  return call(SYS_write, fd, (long)string, size, 0, 0) == size;
}

// Ends the file with a zero, so that searches stop. `start` is null on failure.
static struct text map_file(int fd) {
  const long size = call(SYS_lseek, fd, 0, SEEK_END, 0, 0);
  if (size < 0 || !write_string(fd, "")) return (struct text){0};
  return (struct text){.start = map_memory(size + 1, PROT_READ, MAP_SHARED | MAP_POPULATE, fd), .size = size};
}

// ccache's namespace covers the image apart from its Pythons, so there a file is known by its real path.
static int is_in_image(const char* real_path) {
  return is_listed(real_path, "/usr/* /opt/* ") && !starts_with(real_path, "/opt/python/");
}

// Calls `take` for each file that a make rule depends on. Is false if that is, or if a name is hard to read.
static int for_each_listed(int rule_fd, int (*take)(const char* path, int fd), int fd) {
  static char path[longest_path];
  const char* at = map_file(rule_fd).start;
  if (at == 0) return 0;
  while (*at != 0 && !starts_with(at, ": ") && !starts_with(at, ":\n")) ++at;
  if (*at++ == 0) return 0;
  for (long length = 0;; ++at) {
    const int is_continued = starts_with(at, "\\\n");
    if (is_continued || *at == ' ' || *at == '\n') {
      path[length] = 0;
      if (length > 0 && !starts_with(path, MARKS "/") && !take(path, fd)) return 0;
      if (*at == '\n') return 1;
      length = 0;
      at += is_continued;
      continue;
    }
    at += starts_with(at, "\\ ");
    if (*at == 0 || *at == '\\' || *at == '$' || length == longest_path - 1) return 0;
    path[length++] = *at;
  }
}

static int describe_file(const char* path, int fd) {
  static char real_path[longest_path + 1];
  const long file = open_file(path, O_RDONLY | O_NONBLOCK);
  find_real_path(file, real_path);
  int is_described = file >= 0 && write_string(fd, path);
  if (is_in_image(real_path)) {
    is_described = is_described && write_string(fd, real_path);
  } else {
    char digits[24];
    const long size = call(SYS_lseek, file, 0, SEEK_END, 0, 0);
    long offset = 0;
    append_number(digits, size);
    is_described = is_described && size >= 0 && write_string(fd, digits) &&
                   call(SYS_sendfile, fd, file, (long)&offset, size, 0) == size;
  }
  call(SYS_close, file, 0, 0, 0, 0);
  return is_described;
}

// The assembler also lists the name that gcc gives the object's source, which it does not read.
static int is_name_of_source(const char* path, int unused) {
  (void)unused;
  const char* source = compilation.source + (starts_with(compilation.source, "./") ? 2 : 0);
  return equals(path, source) || (equals(path, last_part(source)) && !exists(path));
}

// The compiler acts on these pragmas and the preprocessor does not, so the two may take different branches,
// or read a precompiled header in place of a header. The image's own headers undo what they change.
static int has_unknown_pragma(const char* at, const char* end) {
  int is_images = 0;
  for (; at < end; ++at) {
    if (*at != '#') continue;
    if (at[-1] == '\n' && at[1] == ' ' && at[2] >= '0' && at[2] <= '9') {
      for (at += 2; *at >= '0' && *at <= '9';) ++at;
      is_images = starts_with(at, " \"") && is_in_image(at + 2);
    } else if (starts_with(at, "#pragma GCC ")) {
      if (starts_with(at + 12, "pch_preprocess")) return 1;
      if (!is_images && is_listed(at + 12, "optimize* target* reset_options* pop_options* ")) return 1;
    }
  }
  return 0;
}

// The compilation's words and then `more`, which ends with a null.
static char** command_with(char** more) {
  char** end = compilation.words + compilation.count;
  if (!compilation.names_target && compilation.object != 0) {
    *end++ = "-MQ";
    *end++ = compilation.object;
  }
  while ((*end++ = *more++) != 0) continue;
  return compilation.words;
}

// gcc looks for its assembler on PATH, and for its specs on LIBRARY_PATH too.
static int uses_tools_of_image(void) {
  static char path[2 * longest_path];
  static char real_path[longest_path + 1];
  if (find_in_folders(variable("LIBRARY_PATH="), "specs", path, R_OK)) return 0;
  if (find_in_folders(variable("LIBRARY_PATH="), "as", path, X_OK)) return 0;
  if (!find_in_folders(variable("PATH="), "as", path, X_OK)) return 1;
  find_real_path(open_file(path, O_PATH | O_CLOEXEC), real_path);
  return is_in_image(real_path);
}

// Writes the key, and waits for any build that is compiling the same.
static int make_key(const char* real_compiler) {
  static char folder[longest_path + 1];
  for (int fd = key_fd; fd <= files_again_fd; ++fd) {
    if (!make_memory_file(fd)) return 0;
  }
  // Debugging information names the working folder, as $PWD spells it.
  find_real_path(open_file(".", O_PATH | O_CLOEXEC), folder);
  int is_whole = write_string(key_fd, real_compiler) && write_string(key_fd, compilation.words[0]) &&
                 write_string(key_fd, folder) && write_string(key_fd, variable("PWD="));
  for (int index = 0; index < compilation.keyed_count; ++index)
    is_whole = is_whole && write_string(key_fd, compilation.keyed[index]);
  const long text_offset = call(SYS_lseek, key_fd, 0, SEEK_CUR, 0, 0);
  char* options[] = {"-E", "-fpch-preprocess", "-MD", "-MF", LIST_PATH, 0};
  if (!is_whole || run_child(command_with(options), environment, key_fd) != 0) return 0;
  if (!for_each_listed(list_fd, describe_file, files_fd)) return 0;
  const struct text key = map_file(key_fd);
  if (key.start == 0 || has_unknown_pragma(key.start + text_offset, key.start + key.size)) return 0;

  static struct flock turn = {.l_type = F_WRLCK, .l_len = 1};
  turn.l_start = (long)(hashed(0, key.start, key.size) >> 2);
  call(SYS_dup3, open_file(HOME "/cache/turns", O_RDWR | O_CREAT | O_CLOEXEC), turns_fd, O_CLOEXEC, 0, 0);
  call(SYS_fcntl, turns_fd, F_OFD_SETLKW, (long)&turn, 0, 0);
  return 1;
}

// Whether the compilation read only what the key holds. This also finds a file that changed after the
// preprocessor had read it.
static int read_just_the_key(void) {
  if (!compilation.is_for_lto && !for_each_listed(assembler_list_fd, is_name_of_source, 0)) return 0;
  if (!for_each_listed(list_fd, describe_file, files_again_fd)) return 0;
  const struct text before = map_file(files_fd);
  const struct text after = map_file(files_again_fd);
  if (before.start == 0 || after.start == 0 || before.size != after.size) return 0;
  long same = 0;
  while (same < before.size && before.start[same] == after.start[same]) ++same;
  return same == before.size;
}

// What ccache runs as its compiler. The real command is in `command_fd`.
static void compile_for_ccache(char** asked) {
  static char* words[most_words + 1];
  for (; *asked != 0; ++asked) {
    if (equals(*asked, "-E")) leave(!write_string(1, "\n"));
  }
  const struct text command = map_file(command_fd);
  // Without the zero that mapping has added, since ccache runs this again if it gives up after the first
  // time.
  if (command.start == 0 || call(SYS_ftruncate, command_fd, command.size, 0, 0, 0) != 0) leave(1);
  char** word = words;
  for (const char* at = command.start; at < command.start + command.size; at += length_of(at) + 1)
    *word++ = (char*)at;
  read_command(words);
  char* options[10] = {"-c", "-pipe", "-MD", "-MF", LIST_PATH};
  char** end = options + 5;
  // Under LTO the link assembles the code, and would be handed this option.
  if (!compilation.is_for_lto) *end++ = "-Wa,--MD," ASSEMBLER_LIST_PATH;
  if (compilation.object != 0) {
    *end++ = "-o";
    *end++ = compilation.object;
  }
  take_slot();
  const int status = run_child(command_with(options), environment, 1);
  leave(status != 0 || read_just_the_key() ? status : compiled_but_unproven);
}

// With our settings alone, since a project's own could make it sloppy.
static int run_ccache(void) {
  static char* variables[most_words] = {"CCACHE_CONFIGPATH=" HOME "/ccache.conf",
                                        "CCACHE_EXTRAFILES=" KEY_PATHS};
  int count = 2;
  for (char** each = environment; *each != 0 && count < most_words - 1; ++each) {
    if (!starts_with(*each, "CCACHE_") || starts_with(*each, "CCACHE_STATSLOG=")) variables[count++] = *each;
  }
  static char compiler[] = HOME "/compile";
  char* words[] = {CCACHE, compiler, "-c", compilation.source, "-o", compilation.object, 0};
  if (compilation.object == 0) words[4] = 0;
  const int status = run_child(words, variables, 1);
  return status == compiled_but_unproven ? 0 : status;
}

// The one that the project asked for. Gives an exit status.
static int write_dependency_file(void) {
  static char beside_object[2 * longest_path];
  char* path = compilation.dependency_file;
  if (path == 0) {
    char* end = append(path = beside_object, compilation.object, 0);
    for (char* at = (char*)last_part(path); *at != 0; ++at) {
      if (*at == '.') end = at;
    }
    append(end, ".d", 0);
  }
  if (equals(compilation.dependency_option, "-MMD")) {
    char* options[] = {"-MM", "-w", "-MF", path, 0};
    return run_child(command_with(options), environment, 1);
  }
  const struct text rule = map_file(list_fd);
  if (rule.start == 0) return 1;
  const long size = length_of(rule.start);
  return call(SYS_write, open_file(path, O_WRONLY | O_CREAT | O_TRUNC), (long)rule.start, size, 0, 0) != size;
}

// Returns if the cache cannot serve.
static void compile_through_cache(char** words, const char* real_compiler) {
  if (!is_in_image(real_compiler) || !read_command(words) || !has_known_variables() || !uses_tools_of_image())
    return;
  if (!make_key(real_compiler)) return;
  for (char** word = words; *word != 0; ++word) {
    if (!write_string(command_fd, *word)) return;
  }
  const int status = run_ccache();
  leave(status == 0 && compilation.dependency_option != 0 ? write_dependency_file() : status);
}
