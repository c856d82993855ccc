// watch-crates LIST FOLDER... -- CARGO ARGUMENT...
//
// Runs cargo, and adds a crate's folder to the file LIST whenever a process that works for that crate uses a
// file in one of the FOLDERs: its build script, a macro in its rustc, or anything that those start.
// LIST exists only if the processes could be watched; cargo runs either way.
//
// seccomp's own notifications would need no ptrace, but a signal can make a call that waits for one fail.
#define _GNU_SOURCE
#include <elf.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "script/helpers/runtime.inc"

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#define ARGUMENT(registers, at) ((at) == 0 ? (registers).rdi : (registers).rsi)
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#define ARGUMENT(registers, at) ((registers).regs[at])
#endif

enum { path_first = 0, path_second = 1, stat_call = 2, foreign_call = 4 };
// The tracer starts with no open file, and holds the list and at most one more.
enum { list_fd = 0 };
static const char opened_path[] = "/proc/self/fd/1";

#define STOP(kind) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | (kind))
#define STOP_AT(number, kind) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), STOP(kind)

// The calls that read by a path. Old headers lack the last two, whose numbers are the same everywhere.
static struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 1, 0),
                                     STOP(foreign_call),
                                     BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#if defined(__x86_64__)
                                     STOP_AT(SYS_open, path_first),
                                     STOP_AT(SYS_stat, path_first | stat_call),
                                     STOP_AT(SYS_lstat, path_first),
                                     STOP_AT(SYS_access, path_first),
                                     STOP_AT(SYS_readlink, path_first),
#endif
                                     STOP_AT(SYS_execve, path_first),
                                     STOP_AT(SYS_chdir, path_first),
                                     STOP_AT(SYS_openat, path_second),
                                     STOP_AT(SYS_newfstatat, path_second | stat_call),
                                     STOP_AT(SYS_faccessat, path_second),
                                     STOP_AT(SYS_readlinkat, path_second),
                                     STOP_AT(SYS_statx, path_second),
                                     STOP_AT(437 /* openat2 */, path_second),
                                     STOP_AT(439 /* faccessat2 */, path_second),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
static struct sock_fprog filter = {.len = sizeof rules / sizeof rules[0], .filter = rules};

static char** folders;

static long open_in_proc(long process, const char* name, const char* rest, long flags) {
  static char path[2 * longest_path];
  char* digits = path + 32;
  append(append(digits, name, 0), rest, 0);
  for (; process > 0; process /= 10) *--digits = '0' + process % 10;
  __builtin_memcpy(digits -= 6, "/proc/", 6);
  return open_file(digits, flags);
}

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
  const long length = call(SYS_readlinkat, AT_FDCWD, (long)opened_path, (long)real_path, longest_path, 0);
  real_path[length < 0 ? 0 : length] = 0;
  call(SYS_close, file, 0, 0, 0, 0);
  if (!is_watched(path) && !is_watched(real_path)) return 0;
  if (file < 0 &&
      (is_listed(process, "PATH=", path, '/') || is_listed(process, "LD_LIBRARY_PATH=", path, '/')))
    return 0;
  return !is_stat || !(is_listed(process, "LD_LIBRARY_PATH=", path, 0) ||
                       is_listed(process, "PWD=", path, 0) || is_listed(process, "OLDPWD=", path, 0));
}

// A path that is relative to an open folder needs no look: the opening of that folder was seen.
static int uses_watched_file(long process) {
  static char path[longest_path + 1];
  static unsigned long kind;
  static struct user_regs_struct registers;
  struct iovec span = {&registers, sizeof registers};
  call(SYS_ptrace, PTRACE_GETEVENTMSG, process, 0, (long)&kind, 0);
  if (kind == foreign_call) return 1;
  call(SYS_ptrace, PTRACE_GETREGSET, process, NT_PRSTATUS, (long)&span, 0);
  const long address = (long)ARGUMENT(registers, kind & path_second);
  // Docker refuses process_vm_readv.
  const long memory = open_in_proc(process, "/mem", "", O_RDONLY);
  const long size = call(SYS_pread64, memory, (long)path, longest_path, address, 0);
  call(SYS_close, memory, 0, 0, 0, 0);
  if (size <= 0) return address != 0;
  return *path != 0 && is_use(process, path, kind & stat_call);
}

// For as long as any process is left, since without a tracer its calls would fail.
static void watch(void) {
  static int status;
  for (long process = 0; (process = call(SYS_wait4, -1, (long)&status, __WALL, 0, 0)) > 0;) {
    if (!WIFSTOPPED(status)) continue;
    const int event = status >> 16;
    if (event == PTRACE_EVENT_SECCOMP && uses_watched_file(process)) list_crates_of(process);
    const int is_suspended = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    call(SYS_ptrace, is_suspended ? PTRACE_LISTEN : PTRACE_CONT, process, 0, event ? 0 : WSTOPSIG(status), 0);
  }
}

static void become_tracer(long cargo, const char* list, int ready) {
  const long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
  // Holds no pipe or lock of cargo's, and gets none of its terminal's signals.
  for (int file = 0; file < 256; ++file) {
    if (file != ready) call(SYS_close, file, 0, 0, 0, 0);
  }
  call(SYS_setsid, 0, 0, 0, 0, 0);
  if (open_file(list, O_WRONLY | O_CREAT | O_TRUNC) == list_fd &&
      call(SYS_ptrace, PTRACE_SEIZE, cargo, 0, options, 0) == 0) {
    call(SYS_write, ready, (long)"", 1, 0, 0);
    call(SYS_close, ready, 0, 0, 0, 0);
    watch();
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
  if (call(SYS_read, ready[0], (long)&byte, 1, 0, 0) != 1 ||
      call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      call(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (long)&filter, 0, 0) != 0)
    call(SYS_unlinkat, AT_FDCWD, (long)list, 0, 0, 0);
  run(words);
}
