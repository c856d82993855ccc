// Preloaded into the host's programs in a cross image, so that uname() names the image's architecture. Images
// are assembled for two architectures, so that is the one for which this file is not compiled.
// It is linked to no libc, since the image's may be older than ours.
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __x86_64__
static const char machine[] = "aarch64";
#else
static const char machine[] = "x86_64";
#endif

int uname(struct utsname* name) {
  if (syscall(SYS_uname, name) != 0) return -1;
  for (size_t i = 0; i < sizeof machine; ++i) name->machine[i] = machine[i];
  return 0;
}
