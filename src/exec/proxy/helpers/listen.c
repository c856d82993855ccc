// Runs in a sandbox before its script. It opens the proxy's port on the sandbox's own loopback, hands the
// listening socket to wheelworks and exits. So the sandbox gets no route, and no process copies its traffic.
//
// The port and the path are those of proxy/sandbox_setup.cpp.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "core/base/system_call.h"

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
