"""A real nginx that serves as a shared cache."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from support.harness import wait_until

NGINX = """
MODULES
daemon off; master_process off; pid nginx.pid;
events {}
http {
  access_log access.log;
  client_body_temp_path tmp; proxy_temp_path tmp;
  fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {
    listen 127.0.0.1:PORT TLS;
    DELAY
    location /wheels/ {
      root data;
      dav_methods PUT;
      create_full_put_path on;
      client_max_body_size 0;
      limit_except GET { auth_basic cache; auth_basic_user_file logins; }
    }
  }
}
"""
ECHO_MODULE = "load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;"
DELAY = "auth_request /delay; location = /delay { client_max_body_size 0; echo_sleep SECONDS; echo; }"


class Nginx:
    def __init__(self, folder, port, scheme):
        self.url = f"{scheme}://127.0.0.1:{port}/wheels"
        self.data = folder / "data/wheels"
        self.log = folder / "access.log"
        self.login = {"WHEELWORKS_REMOTE_CACHE": self.url.replace("//", "//ci:hunter2@")}


@contextmanager
def start_nginx(folder, prefix=(), delay=0, certificate=None):
    """`delay` is added to each request, in seconds."""
    folder.mkdir()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = NGINX.replace("PORT", str(port)).replace("MODULES", ECHO_MODULE if delay else "")
    settings = settings.replace("DELAY", DELAY.replace("SECONDS", str(delay)) if delay else "")
    tls = f"ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate}"
    settings = settings.replace("TLS", tls if certificate else "")
    (folder / "nginx.conf").write_text(settings)
    (folder / "logins").write_text("ci:{PLAIN}hunter2\n")
    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    with subprocess.Popen([*prefix, program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            wait_until((folder / "nginx.pid").exists, "nginx", seconds=20)
            yield Nginx(folder, port, "https" if certificate else "http")
        finally:
            process.terminate()
