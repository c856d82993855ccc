#include "exec/proxy/sandbox_setup.h"

#include <fmt/core.h>

#include <set>

#include "core/base/text.h"
#include "exec/proxy/authority.h"
#include "exec/proxy/embedded.h"

namespace ww::proxy {

std::string_view listen_program();

namespace {

// Both are also in helpers/listen.c.
const std::string inside = "/build/.proxy";
constexpr int port = 18731;
const std::string java_trust = "-Djavax.net.ssl.trustStore=" + inside + "/trust.jks";

// The bundles of certificates that the root has, with their links followed.
std::set<std::string> system_bundles(const store::Tree& root) {
  std::set<std::string> found;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/pki/tls/cert.pem", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem"}) {
    const std::string real = root.resolve(path).value_or("");
    if (root.find_file(real) != nullptr) found.insert(real);
  }
  return found;
}

Environment client_variables() {
  const std::string address = fmt::format("http://127.0.0.1:{}", port);
  // A test's own servers are in the sandbox.
  const std::string own_hosts = "localhost,127.0.0.1,::1,wheelworks";
  const std::string java = fmt::format(
      "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={0} -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={0} {1}",
      port, java_trust);
  return {{"http_proxy", address},
          {"https_proxy", address},
          {"HTTP_PROXY", address},
          {"HTTPS_PROXY", address},
          {"no_proxy", own_hosts},
          {"NO_PROXY", own_hosts},
          {"PIP_INDEX_URL", package_index + "simple/"},
          {"UV_INDEX_URL", package_index + "simple/"},
          {"WGETRC", inside + "/wgetrc"},
          {"APT_CONFIG", inside + "/apt.conf"},
          {"JDK_JAVA_OPTIONS", java},
          {"NODE_USE_ENV_PROXY", "1"},
          // These two count only the bytes of a body as progress.
          {"CARGO_HTTP_TIMEOUT", "3600"},
          {"UV_HTTP_TIMEOUT", "3600"}};
}

void run_before(sandbox::Command& command, const std::string& script) {
  command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", script + R"( && exec "$@")", "sh"});
}

}  // namespace

void route_through_proxy(sandbox::Command& command, const fs::path& folder) {
  const Authority& authority = Authority::of_this_run();
  write_file(folder / "listen", listen_program(), 0777);
  write_file(folder / "authority.pem", authority.pem());
  write_file(folder / "trust.jks", authority.java_trust_store());
  write_file(folder / "wgetrc", fmt::format("ca_certificate = {}/authority.pem\n", inside));
  write_file(folder / "apt.conf", fmt::format("Acquire::https::CaInfo \"{}/authority.pem\";\n", inside));
  command.mounts.push_back({.source = folder, .target = inside, .holds_socket = true});
  command.certificates = authority.pem();
  for (const auto& [name, value] : client_variables()) {
    if (!command.chosen_variables.contains(name)) command.env[name] = value;
  }
  run_before(command, inside + "/listen");
}

void offer_package_index(sandbox::Command& command, const fs::path& folder) {
  write_file(folder / "listen", listen_program(), 0777);
  command.mounts.push_back({.source = folder, .target = inside, .holds_socket = true, .is_optional = true});
  std::string script = inside + "/listen";
  for (const char* name : {"PIP_INDEX_URL", "UV_INDEX_URL"}) {
    if (!command.chosen_variables.contains(name))
      script += fmt::format(" && export {}=http://127.0.0.1:{}/simple/", name, port);
  }
  run_before(command, fmt::format("if [ -x {}/listen ]; then {}; fi", inside, script));
}

void replace_system_bundles(sandbox::Command& command, const fs::path& folder, const store::Tree& root) {
  for (const std::string& bundle : system_bundles(root))
    command.mounts.push_back({.source = folder / "authority.pem", .target = '/' + bundle});
  const std::string script(embedded_files().at("configure_clients.sh"));
  command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", script, "sh", java_trust});
}

void extend_system_bundles(sandbox::Command& command, const store::Tree& root) {
  std::vector<std::string> commands{"true"};
  for (const std::string& bundle : system_bundles(root))
    commands.push_back(fmt::format("cat {}/authority.pem >>{}", inside, shell_quote('/' + bundle)));
  run_before(command, join(commands, " && "));
}

void restore_system_bundles(store::Tree& changed_root, const store::Store& store) {
  for (const std::string& bundle : system_bundles(changed_root)) {
    store::TreeEntry entry = *changed_root.find(bundle);
    entry.blob =
        store.put_bytes(replace_all(store.read_blob(entry.blob.digest), Authority::of_this_run().pem(), ""));
    changed_root.add(bundle, entry);
  }
}

}  // namespace ww::proxy
