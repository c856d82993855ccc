#include "exec/sandbox/certificates.h"

#include <array>
#include <set>

#include "core/base/host.h"

namespace ww::sandbox {
namespace {

constexpr std::array certificate_variables{
    "SSL_CERT_FILE",     "CURL_CA_BUNDLE",      "REQUESTS_CA_BUNDLE", "PIP_CERT",     "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO", "NODE_EXTRA_CA_CERTS", "NIX_SSL_CERT_FILE",  "AWS_CA_BUNDLE"};

class TrustingExecutor : public Executor {
 public:
  TrustingExecutor(std::unique_ptr<Executor> next, fs::path ca_file, const store::Store& store)
      : next_(std::move(next)), ca_file_(std::move(ca_file)), store_(store) {}

  std::string name() const override { return next_->name(); }

  ProcessResult run(const Command& command, const RunControl& control) override {
    return next_->run(completed(command), control);
  }

  ChangedRoot change_root(const Command& command, const RunControl& control) override {
    return next_->change_root(completed(command), control);
  }

 private:
  Command completed(Command command) const {
    if (!command.network && command.certificates.empty()) return command;
    if (!command.certificates.empty()) command.certificates += '\n';
    command.certificates += host_authorities(ca_file_);
    if (command.certificates.empty()) return command;

    std::set<std::string> bundles;
    for (const char* name : certificate_variables) {
      if (command.chosen_variables.contains(name)) continue;
      if (const auto variable = command.env.extract(name)) bundles.insert(variable.mapped());
    }
    if (bundles.empty()) return command;
    const store::Tree root = store_.read_tree(command.root_digest);
    for (const std::string& bundle : bundles) {
      if (const store::TreeEntry* entry = root.resolve_file(bundle))
        command.certificates += store_.read_blob(entry->blob.digest) + '\n';
    }
    return command;
  }

  std::unique_ptr<Executor> next_;
  fs::path ca_file_;
  const store::Store& store_;
};

}  // namespace

std::string host_authorities(const fs::path& ca_file) {
  std::string text;
  for (const fs::path& file : {ca_file, host_certificates().value_or("")}) {
    if (!file.empty()) text += read_file(file) + '\n';
  }
  return text;
}

std::string index_authorities(const fs::path& ca_file) {
  const std::optional<fs::path> system = system_certificates();
  return host_authorities(ca_file) + (system && system != host_certificates() ? read_file(*system) : "");
}

std::unique_ptr<Executor> with_certificates(std::unique_ptr<Executor> executor, fs::path ca_file,
                                            const store::Store& store) {
  return std::make_unique<TrustingExecutor>(std::move(executor), std::move(ca_file), store);
}

void name_certificates(Environment& env, const std::string& path) {
  for (const char* name : certificate_variables) env.try_emplace(name, path);
}

}  // namespace ww::sandbox
