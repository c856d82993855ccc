// Tells when ccache's direct mode, which spares the preprocessor, is exact.
//
// That mode checks the files that a compilation read. It does not know the places where a header was sought
// and not found, so it would miss one that has since appeared there. So the preprocessor is watched, and each
// path that it tries goes into a list, with what was there. The mode is used while the whole list still holds.
//
// There is a list for each command. It is a run of strings: a random name with the command, then each path
// and its state. The name is in ccache's key for the mode, and the paths are added before ccache stores
// anything. So a list covers every entry under its name, and when it is begun anew those are never found again.
//
// The Python's header folder is left out of the command and the paths. A file that finds nothing there is
// then shared among Pythons. One that does gains nothing from a list, which is given up for good.
#include <sys/stat.h>

// gcc uses it only to shorten the paths of system headers, and those are four calls in five.
#define PASS_OVER_LSTAT
#include "script/helpers/tracer.inc"

enum { list_fd = 201, longest_list = 1 << 24, most_paths = 1 << 13, name_length = 32 };
enum { plain_path = 'p', in_python_folder = 'P', given_up = '-' };

// ccache hashes this variable only in direct mode, and C and C++ take no notice of it.
#define NAME_VARIABLE "OBJC_INCLUDE_PATH="
#define FOLDER_VARIABLE "CCACHE_IGNOREOPTIONS="

static char list[longest_list + 4 * longest_path];
static char* list_end = list;
static char* saved_end;
static const char* python_folder = "";
static int has_list;
static int is_useless;

static struct lookup {
  const char* path;
  int was_tried;
  int lacks_marker;
} lookups[2 * most_paths];
static int lookup_count;
static int was_searched;
static int unmarked_count;

static char* next_string(char* text) {
  return text + length_of(text) + 1;
}

static int read_list(void) {
  const long size = call(SYS_pread64, list_fd, (long)list, longest_list, 0, 0);
  saved_end = list_end = list + (size < 0 ? 0 : size);
  return size >= 0 && size < longest_list;
}

static int write_list(const char* text, long size) {
  return call(SYS_write, list_fd, (long)text, size, 0, 0) == size;
}

static int empty_list(void) {
  return call(SYS_ftruncate, list_fd, 0, 0, 0, 0) == 0;
}

// Writes what is at `path`, which is spelled as in the list: an error, or a kind and a real path, which it
// also gives. A file's time counts too, since `#pragma once` and __TIMESTAMP__ go by that.
static const char* find_state(const char* path, char* state, struct stat* status) {
  static char whole[2 * longest_path + 2];
  append(append(whole, *path == in_python_folder ? python_folder : "", 0), path + 1, 0);
  const long file = open_file(whole, O_PATH);
  status->st_mode = 0;
  call(SYS_fstat, file, (long)status, 0, 0, 0);
  state = append(append_number(state, file < 0 ? -file : status->st_mode), " ", 0);
  if (S_ISREG(status->st_mode))
    state = append_number(state, status->st_mtim.tv_sec * 1000000000UL + status->st_mtim.tv_nsec);
  if (file < 0) return NULL;
  // Each Python's folder has its own real path.
  if (path[1] != 0) find_real_path(file, state);
  call(SYS_close, file, 0, 0, 0, 0);
  return state;
}

static int list_holds(const char* command) {
  static char state[2 * longest_path];
  static struct stat status;
  if (list_end <= list + name_length || list_end[-1] != 0 || !equals(list + name_length, command)) return 0;
  for (char* path = next_string(list); path < list_end; path = next_string(next_string(path))) {
    find_state(path, state, &status);
    if (!equals(state, next_string(path))) return 0;
  }
  return 1;
}

// ccache leaves some of this out of its key, such as what a prefix map says. With the boot's name in it, a
// list that a power cut has shortened is not believed. Gives nothing if it cannot be told.
static char* describe_command(char** words, char* text, long room) {
  char* end = text;
  for (char** word = words; *word != 0; ++word) {
    if (**word == '@' || end + length_of(*word) > text + room - 2 * longest_path) return NULL;
    const int names_python = starts_with(*word, "-I/opt/python/") && *python_folder == 0;
    if (names_python) python_folder = *word + 2;
    end = append(append(end, names_python ? "-I" : *word, 0), "\n", 0);
    if (equals(*word, "-o") && word[1] != 0) ++word;
  }
  // ccache takes the option to ignore from a list of patterns.
  for (const char* letter = python_folder; *letter != 0; ++letter) {
    if (*letter == ' ' || *letter == '*' || letter - python_folder == longest_path / 2) return NULL;
  }
  const char* epoch = variable("SOURCE_DATE_EPOCH=");
  if (*epoch == 0 || length_of(epoch) > 20) return NULL;
  end = append(end, epoch, 0);
  if (call(SYS_getcwd, (long)end, longest_path, 0, 0, 0) <= 0) return NULL;
  return end + length_of(end);
}

// Adds the variables that turn the mode on, if it is safe, and gives their number.
// The list stays open and locked in ccache, so other Pythons wait for the first instead of preprocessing too.
static int allow_direct_mode(const char* compiler, char** words, char** variables) {
  static char text[1 << 20];
  static char path[64] = HOME "/cache/lookups/";
  static char name[64] = NAME_VARIABLE;
  static char ignored[longest_path] = FOLDER_VARIABLE;
  char* command = text + name_length;
  // Other compilers may have other ways to look.
  if (!starts_with(compiler, "/opt/toolchain/") || *variable(NAME_VARIABLE) != 0 ||
      !(ends_with(compiler, "-gcc") || ends_with(compiler, "-g++") || ends_with(compiler, "-c++")))
    return 0;
  char* end = describe_command(words, command, sizeof text - name_length);
  if (end == NULL) return 0;
  call(SYS_mkdirat, AT_FDCWD, (long)path, 0777, 0, 0);
  append_number(path + length_of(path), hashed(0, command, end - command));
  const long boot = open_file("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
  const long file = open_file(path, O_RDWR | O_CREAT | O_APPEND);
  if (call(SYS_dup3, file, list_fd, 0, 0, 0) != list_fd) return 0;
  call(SYS_close, file, 0, 0, 0, 0);
  int is_ready = call(SYS_read, boot, (long)end, 64, 0, 0) > 0 &&
                 call(SYS_flock, list_fd, LOCK_EX, 0, 0, 0) == 0 && read_list() && *list != given_up;
  if (is_ready && !list_holds(command)) {
    is_ready = call(SYS_getrandom, (long)text, name_length, 0, 0, 0) == name_length;
    for (int at = 0; at < name_length; ++at) list[at] = text[at] = 'a' + (text[at] & 15);
    is_ready = is_ready && empty_list() && write_list(text, length_of(text) + 1);
  }
  if (!is_ready) {
    call(SYS_close, list_fd, 0, 0, 0, 0);
    return 0;
  }
  list[name_length] = 0;
  append(name + length_of(name), list, 0);
  if (*python_folder != 0) append(append(ignored + length_of(ignored), "-I", 0), python_folder, 0);
  variables[0] = "CCACHE_DIRECT=1";
  variables[1] = name;
  variables[2] = ignored;
  return 3;
}

static struct lookup* lookup_of(const char* path) {
  unsigned long at = hashed(0, path, length_of(path)) >> 20;
  while (lookups[at %= 2 * most_paths].path != NULL && !equals(lookups[at].path, path)) ++at;
  return &lookups[at];
}

// Spells a path for the list, just past its end.
static char* spell(const char* path) {
  const char next = starts_with(path, python_folder) ? path[length_of(python_folder)] : '?';
  const int is_inside = *python_folder != 0 && (next == '/' || next == 0);
  *list_end = is_inside ? in_python_folder : plain_path;
  append(list_end + 1, path + (is_inside ? length_of(python_folder) : 0), 0);
  return list_end;
}

static void on_path(long process, const char* path, int is_stat) {
  static struct stat status;
  is_useless |= path == NULL || lookup_count >= most_paths || list_end >= list + longest_list;
  // The loader asks where the program is, and gcc sizes its heap by the machine's memory.
  if (is_useless || equals(path, "/proc/self/exe") || equals(path, "/proc/meminfo")) return;
  char* spelled = spell(path);
  struct lookup* lookup = lookup_of(spelled);
  if (lookup->was_tried) return;
  lookup->was_tried = 1;
  const int is_in_python = *spelled == in_python_folder && spelled[1] != 0;
  was_searched |= is_in_python || *python_folder == 0;
  char* state = next_string(spelled);
  const char* real_path = find_state(spelled, state, &status);
  if (lookup->path == NULL) {
    lookup->path = spelled;
    list_end = next_string(state);
    ++lookup_count;
  }
  if (real_path == NULL) return;
  is_useless |= is_in_python;
  if (S_ISDIR(status.st_mode)) return;
  // A file that the build has just made will have another time in the next.
  is_useless |= status.st_mtim.tv_sec > 1L << 30;
  lookup->lacks_marker = !starts_with(real_path, "/usr/") && !starts_with(real_path, "/opt/") &&
                         !starts_with(real_path, "/lib") && !starts_with(real_path, "/etc/");
  unmarked_count += lookup->lacks_marker;
}

// ccache checks only the files that line markers name. A header that `#pragma once` took for another has none.
// That of a system header does not count, since it was not seen how its path was shortened. Nor does one whose
// path ccache takes for the image's, though it may lead out again.
static void note_marker(const char* path, const char* flags) {
  if (!has_list || is_useless || !(starts_with(flags, "\n") || starts_with(flags, " 1\n"))) return;
  if (starts_with(path, "/usr/") || starts_with(path, "/opt/") || starts_with(path, "//")) return;
  struct lookup* lookup = lookup_of(spell(path));
  unmarked_count -= lookup->lacks_marker;
  lookup->lacks_marker = 0;
}

// Gives the preprocessor's status.
static int run_noting_lookups(char** words) {
  static int seized[2];
  static char byte;
  has_list = *variable("CCACHE_DIRECT=") != 0;
  if (has_list && !read_list()) leave(1);
  if (*variable(FOLDER_VARIABLE) != 0) python_folder = variable(FOLDER_VARIABLE) + 2;
  for (char* path = next_string(list); path < list_end && lookup_count < most_paths; ++lookup_count) {
    lookup_of(path)->path = path;
    path = next_string(next_string(path));
  }
  if (call(SYS_pipe2, (long)seized, O_CLOEXEC, 0, 0, 0) != 0) leave(1);
  const long child = call(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child < 0) leave(1);
  if (child == 0) {
    call(SYS_close, seized[1], 0, 0, 0, 0);
    if (call(SYS_read, seized[0], (long)&byte, 1, 0, 0) == 1) stop_at_paths();
    run(words);
  }
  if (has_list && seize(child)) call(SYS_write, seized[1], (long)"", 1, 0, 0);
  call(SYS_close, seized[1], 0, 0, 0, 0);
  return watch(child);
}

static void save_lookups(void) {
  static const char mark = given_up;
  if (!has_list) return;
  // Unless it was seen to search, gcc could not be watched, or spells the Python's folder in another way.
  is_useless |= unmarked_count > 0 || !was_searched;
  if (is_useless ? !empty_list() || !write_list(&mark, 1) : !write_list(saved_end, list_end - saved_end))
    leave(1);
  // Past the first time, the Pythons' files may well differ, and should be compiled side by side.
  if (is_useless || saved_end != next_string(list)) call(SYS_flock, list_fd, LOCK_UN, 0, 0, 0);
}
