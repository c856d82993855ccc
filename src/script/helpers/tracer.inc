// Stops a process, and all that it starts, whenever it names a file to the kernel.
//
// seccomp's own notifications would need no ptrace, but a signal can make a call that waits for one fail.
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

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#define ARGUMENT(registers, at) ((at) == 0 ? (registers).rdi : (registers).rsi)
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#define ARGUMENT(registers, at) ((registers).regs[at])
#endif

enum { path_first = 0, path_second = 1, stat_call = 2, foreign_call = 4 };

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
#if !defined(PASS_OVER_LSTAT)
                                     STOP_AT(SYS_lstat, path_first),
#endif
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

static long open_in_proc(long process, const char* name, const char* rest, long flags) {
  static char path[2 * longest_path];
  append(append(append_number(append(path, "/proc/", 0), process), name, 0), rest, 0);
  return open_file(path, flags);
}

// Each program defines it. `path` is null if it could not be read.
static void on_path(long process, const char* path, int is_stat);

// A path that is relative to an open folder needs no care: the opening of that folder was seen.
static void report_path(long process) {
  static char path[longest_path + 1];
  static unsigned long kind;
  static struct user_regs_struct registers;
  struct iovec span = {&registers, sizeof registers};
  call(SYS_ptrace, PTRACE_GETEVENTMSG, process, 0, (long)&kind, 0);
  call(SYS_ptrace, PTRACE_GETREGSET, process, NT_PRSTATUS, (long)&span, 0);
  const long address = (long)ARGUMENT(registers, kind & path_second);
  // Docker refuses process_vm_readv.
  const long memory = open_in_proc(process, "/mem", "", O_RDONLY);
  const long size = call(SYS_pread64, memory, (long)path, longest_path, address, 0);
  call(SYS_close, memory, 0, 0, 0, 0);
  if (kind == foreign_call || (size <= 0 && address != 0)) {
    on_path(process, NULL, 0);
  } else if (size > 0 && *path != 0) {
    on_path(process, path, kind & stat_call);
  }
}

static int seize(long process) {
  const long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
  return call(SYS_ptrace, PTRACE_SEIZE, process, 0, options, 0) == 0;
}

// For a process that has been seized to call.
static int stop_at_paths(void) {
  return call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         call(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (long)&filter, 0, 0) == 0;
}

// For as long as any process is left, since without a tracer its calls would fail. Gives `first`'s status.
static int watch(long first) {
  static int status;
  int result = 1;
  for (long process = 0; (process = call(SYS_wait4, -1, (long)&status, __WALL, 0, 0)) > 0;) {
    if (process == first) result = status;
    if (!WIFSTOPPED(status)) continue;
    const int event = status >> 16;
    if (event == PTRACE_EVENT_SECCOMP) report_path(process);
    const int is_suspended = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    call(SYS_ptrace, is_suspended ? PTRACE_LISTEN : PTRACE_CONT, process, 0, event ? 0 : WSTOPSIG(status), 0);
  }
  return result;
}
