// watch-crates LIST FOLDER... -- CARGO ARGUMENT...
//
// Runs cargo, and adds a crate's folder to the file LIST whenever a process that works for that crate uses a
// file in one of the FOLDERs: its build script, a macro in its rustc, or anything that those start.
// LIST exists only if the processes could be watched; cargo runs either way.
#define _GNU_SOURCE
#include "script/helpers/runtime.inc"
#include "script/helpers/tracer.inc"

// The tracer starts with no open file.
enum { list_fd = 0 };

static char** folders;

// Gives what follows `label` in a file whose records end in `separator`, or nothing.
static char* look_up(long process, const char* name, char separator, const char* label) {
  static char text[1 << 23];
  const long file = open_in_proc(process, name, "", O_RDONLY);
  long size = 0;
  for (long got = 0; (got = call(SYS_read, file, (long)text + size, sizeof text - 1 - size, 0, 0)) > 0;)
    size += got;
  call(SYS_close, file, 0, 0, 0, 0);
  text[size] = 0;
  for (char* at = text; at < text + size; ++at) {
    if ((at == text || at[-1] == separator) && starts_with(at, label)) return at + length_of(label);
  }
  return NULL;
}

// With its forebears, since a script may clear its variables or run another cargo.
static void list_crates_of(long process) {
  while (process > 1) {
    char* crate = look_up(process, "/environ", 0, "CARGO_MANIFEST_DIR=");
    if (crate != NULL) {
      const long length = length_of(crate);
      crate[length] = '\n';
      call(SYS_write, list_fd, (long)crate, length + 1, 0, 0);
    }
    const char* digit = look_up(process, "/status", '\n', "PPid:\t");
    for (process = 0; digit != NULL && *digit >= '0'; ++digit) process = process * 10 + (*digit - '0');
  }
}

static int is_watched(const char* path) {
  for (char** folder = folders; *folder != NULL; ++folder) {
    const char after = path[length_of(*folder)];
    if (starts_with(path, *folder) && (after == '/' || after == 0)) return 1;
  }
  return 0;
}

// Whether `path` starts with one of the folders that a variable lists, and goes on with `next`.
static int is_listed(long process, const char* variable, const char* path, char next) {
  const char* folder = look_up(process, "/environ", 0, variable);
  while (folder != NULL && *folder != 0) {
    const char* rest = path;
    while (*folder != 0 && *folder != ':' && *folder == *rest) ++folder, ++rest;
    if ((*folder == 0 || *folder == ':') && rest > path && *rest == next) return 1;
    while (*folder != 0 && *folder++ != ':') continue;
  }
  return 0;
}

// A missing file counts, since an edit may add it. What every loader and shell does as it starts does not.
static int is_use(long process, const char* path, int is_stat) {
  static char real_path[longest_path + 1];
  const long file = *path == '/' ? open_file(path, O_PATH) : open_in_proc(process, "/cwd/", path, O_PATH);
  find_real_path(file, real_path);
  call(SYS_close, file, 0, 0, 0, 0);
  if (!is_watched(path) && !is_watched(real_path)) return 0;
  if (file < 0 &&
      (is_listed(process, "PATH=", path, '/') || is_listed(process, "LD_LIBRARY_PATH=", path, '/')))
    return 0;
  return !is_stat || !(is_listed(process, "LD_LIBRARY_PATH=", path, 0) ||
                       is_listed(process, "PWD=", path, 0) || is_listed(process, "OLDPWD=", path, 0));
}

static void on_path(long process, const char* path, int is_stat) {
  if (path == NULL || is_use(process, path, is_stat)) list_crates_of(process);
}

static void become_tracer(long cargo, const char* list, int ready) {
  // Holds no pipe or lock of cargo's, and gets none of its terminal's signals.
  for (int file = 0; file < 256; ++file) {
    if (file != ready) call(SYS_close, file, 0, 0, 0, 0);
  }
  call(SYS_setsid, 0, 0, 0, 0, 0);
  if (open_file(list, O_WRONLY | O_CREAT | O_TRUNC) == list_fd && seize(cargo)) {
    call(SYS_write, ready, (long)"", 1, 0, 0);
    call(SYS_close, ready, 0, 0, 0, 0);
    watch(cargo);
  }
  leave(0);
}

// cargo takes this process's place, so its signals and status need no passing on.
static void start(char** words) {
  static int ready[2];
  static char byte;
  const char* list = words[1];
  folders = words += 2;
  while (!starts_with(*words, "--")) ++words;
  *words++ = NULL;

  const long self = call(SYS_getpid, 0, 0, 0, 0, 0);
  call(SYS_pipe2, (long)ready, O_CLOEXEC, 0, 0, 0);
  call(SYS_prctl, PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  if (call(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) become_tracer(self, list, ready[1]);
  call(SYS_close, ready[1], 0, 0, 0, 0);
  if (call(SYS_read, ready[0], (long)&byte, 1, 0, 0) != 1 || !stop_at_paths())
    call(SYS_unlinkat, AT_FDCWD, (long)list, 0, 0, 0);
  run(words);
}
