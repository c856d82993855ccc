// Runs in a sandbox before its script. It opens the proxy's port on the sandbox's own loopback, hands the
// listening socket to wheelworks and exits. So the sandbox gets no route, and no process copies its traffic.
//
// It uses no C library, and so runs in an image of any libc or architecture.
// The port and the path are those of proxy/sandbox_setup.cpp.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

static long call(long number, long a, long b, long c, long d, long e) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                   x3 __asm__("x3") = d, x4 __asm__("x4") = e;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
  return x0;
#else
#error "wheelworks runs on x86-64 and aarch64"
#endif
}

static long must(long result) {
  static const char complaint[] = "wheelworks: error: the proxy's port cannot be opened in this sandbox\n";
  if (result >= 0) return result;
  call(SYS_write, 2, (long)complaint, sizeof complaint - 1, 0, 0);
  return call(SYS_exit, 1, 0, 0, 0, 0);
}

// All static, since nothing here may call memset. Both hosts are little-endian.
static const struct sockaddr_in port = {.sin_family = AF_INET,
                                        .sin_port = __builtin_bswap16(18731),
                                        .sin_addr = {__builtin_bswap32(INADDR_LOOPBACK)}};
static const struct sockaddr_un wheelworks = {.sun_family = AF_UNIX, .sun_path = "/build/.proxy/socket"};
static union {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(sizeof(int))];
} rights = {{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
static struct iovec one_byte = {.iov_base = &one_byte, .iov_len = 1};
static const struct msghdr message = {
    .msg_iov = &one_byte, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};

void _start(void) {
  const long listener = must(call(SYS_socket, AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0, 0, 0));
  must(call(SYS_bind, listener, (long)&port, sizeof port, 0, 0));
  must(call(SYS_listen, listener, 1024, 0, 0, 0));
  *(int*)CMSG_DATA(&rights.header) = (int)listener;
  const long outside = must(call(SYS_socket, AF_UNIX, SOCK_DGRAM, 0, 0, 0));
  must(call(SYS_connect, outside, (long)&wheelworks, sizeof wheelworks, 0, 0));
  must(call(SYS_sendmsg, outside, (long)&message, 0, 0, 0));
  call(SYS_exit, 0, 0, 0, 0, 0);
}
