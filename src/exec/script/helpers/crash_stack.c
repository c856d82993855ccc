/* Preloaded into a test's processes. When one crashes, this writes its native stack to STACK_FILE and lets it
 * die of the same signal. It writes to a file because test runners capture standard error.
 *
 * Python's faulthandler runs first and raises the signal again. Names come from each file's own symbol
 * table, so static functions have them too; wheelworks demangles them. Nothing here allocates. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

enum { most_frames = 48 };

struct place {
  ElfW(Addr) address; /* in memory at first, and in the file once that is found */
  const char* file;
};

/* Static, because the signal stack is small. */
static struct place frames[most_frames];
static int frame_count;
static char line[1024];

static _Unwind_Reason_Code add_frame(struct _Unwind_Context* context, void* unused) {
  (void)unused;
  int interrupted = 0;
  const ElfW(Addr) address = _Unwind_GetIPInfo(context, &interrupted);
  /* All frames so far were signal handlers. */
  if (interrupted) frame_count = 0;
  /* A return address may lie past the end of its function. */
  if (address != 0) frames[frame_count++].address = address - !interrupted;
  return frame_count < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static int find_file(struct dl_phdr_info* info, size_t size, void* wanted) {
  (void)size;
  struct place* place = wanted;
  for (int i = 0; i < info->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &info->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD &&
        place->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
      place->address -= info->dlpi_addr;
      place->file = info->dlpi_name;
      return 1;
    }
  }
  return 0;
}

static const char* find_function(const char* image, size_t size, ElfW(Addr) address) {
  const ElfW(Ehdr)* header = (const void*)image;
  if (header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) > size) return "?";
  const ElfW(Shdr)* sections = (const void*)(image + header->e_shoff);
  for (const ElfW(Shdr)* table = sections; table < sections + header->e_shnum; ++table) {
    if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) continue;
    const ElfW(Sym)* symbols = (const void*)(image + table->sh_offset);
    const size_t count = table->sh_size / sizeof *symbols;
    for (const ElfW(Sym)* symbol = symbols; symbol < symbols + count; ++symbol) {
      if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && address - symbol->st_value < symbol->st_size) {
        return image + sections[table->sh_link].sh_offset + symbol->st_name;
      }
    }
  }
  return "?";
}

/* musl 1.2.5 no longer declares a basename() that leaves its argument alone. */
static const char* base_name(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash != NULL ? slash + 1 : path;
}

static void write_frame(int output, int number) {
  struct place* place = &frames[number];
  place->file = "?";
  dl_iterate_phdr(find_file, place);
  const int is_program = place->file[0] == '\0';
  const int file = open(is_program ? "/proc/self/exe" : place->file, O_RDONLY);
  const size_t size = lseek(file, 0, SEEK_END);
  const char* image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int length = snprintf(line, sizeof line, "  #%d %.700s in %.200s+0x%lx\n", number,
                              image == MAP_FAILED ? "?" : find_function(image, size, place->address),
                              is_program ? program_invocation_short_name : base_name(place->file),
                              (unsigned long)place->address);
  close(file);
  (void)!write(output, line, length);
}

static void on_crash(int number, siginfo_t* info, void* unused) {
  (void)unused;
  static int entered;
  /* A wrapper such as timeout(1) passes on its child's signal with kill(), and has not crashed itself. */
  if (info->si_code != SI_USER && !__sync_lock_test_and_set(&entered, 1)) {
    static const char title[] = "Native stack (most recent call first):\n";
    alarm(10); /* the crash may have left the loader's lock taken */
    _Unwind_Backtrace(add_frame, NULL);
    const int output = open(STACK_FILE, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    (void)!write(output, title, sizeof title - 1);
    for (int i = 0; i < frame_count; ++i) write_frame(output, i);
  }
  raise(number);
}

__attribute__((constructor)) static void install(void) {
#ifdef PRELOADED_BY_QEMU
  /* Children may be the host's programs. qemu sets it again for those that are not. */
  unsetenv("LD_PRELOAD");
#endif
  static const int numbers[] = {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE};
  const struct sigaction action = {.sa_sigaction = on_crash,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i) {
    struct sigaction present;
    if (sigaction(numbers[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL) {
      sigaction(numbers[i], &action, NULL);
    }
  }
}
