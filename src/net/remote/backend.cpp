#include "net/remote/backend.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::remote {
namespace {

class FolderBackend : public Backend {
 public:
  FolderBackend(fs::path folder, const Cancellation& cancel) : folder_(std::move(folder)), cancel_(cancel) {}

  bool get(const std::string& name, const ByteSink& sink) override {
    std::optional<File> file = File::for_reading_if_present(folder_ / name);
    if (!file && !fs::is_directory(folder_)) throw Error(Fault::unreachable, "there is no such folder");
    if (!file) return false;
    file->read_into([&](std::string_view piece) {
      cancel_.check();
      sink(piece);
    });
    return true;
  }

  bool has(const std::string& name, std::uint64_t size) override {
    std::error_code ignored;
    return fs::file_size(folder_ / name, ignored) == size;
  }

  // Not synced: readers check every entry, and has() notices one that a crash left short.
  void put(const std::string& name, const http::Upload& content) override {
    make_folders((folder_ / name).parent_path());
    AtomicFile draft(folder_ / name);
    const http::Upload::Reader read = content.open();
    std::string buffer(std::size_t{256} << 10U, '\0');
    while (const std::size_t count = read(buffer.data(), buffer.size())) {
      cancel_.check();
      draft.file().write({buffer.data(), count});
    }
    draft.commit(/*sync=*/false);
  }

 private:
  fs::path folder_;
  const Cancellation& cancel_;
};

using Method = http::OutgoingRequest::Method;

// In bytes a second. At this rate a compiler takes hours to arrive, so building is quicker.
constexpr double slowest_rate = 16 << 10;

class HttpBackend : public Backend {
 public:
  HttpBackend(std::string url, http::ClientSettings settings, const Cancellation& cancel)
      : url_(url.ends_with('/') ? std::move(url) : url + '/'),
        client_(std::move(settings)),
        cancel_(cancel) {}

  bool get(const std::string& name, const ByteSink& sink) override {
    return send({.url = url_ + name, .sink = sink}).ok();
  }

  bool has(const std::string& name, std::uint64_t size) override {
    const http::Response response = send({.method = Method::head, .url = url_ + name});
    return response.ok() && parse_unsigned(response.header("content-length")).value_or(size) == size;
  }

  void put(const std::string& name, const http::Upload& content) override {
    send({.method = Method::put, .url = url_ + name, .upload = content});
  }

 private:
  http::Response send(const http::OutgoingRequest& request) const {
    const auto started = std::chrono::steady_clock::now();
    http::Response response = client_.send(request, cancel_);
    const bool was_slow = std::chrono::steady_clock::now() - started > client_.settings().idle_timeout;
    // A kept connection may close just as it is used. Nothing has reached the sink yet.
    if (response.transient() && response.status / 100 != 2) response = client_.send(request, cancel_);
    const bool is_absent = response.status == 404 && request.method != Method::put;
    // Otherwise an error page that drips would cost the timeout for every miss.
    if (is_absent && was_slow) {
      throw Error(Fault::unreachable,
                  "no whole answer within " + format_duration(client_.settings().idle_timeout));
    }
    if (!response.ok() && !is_absent) throw Error(Fault::unreachable, response.reason);
    return response;
  }

  std::string url_;
  http::Client client_;
  const Cancellation& cancel_;
};

}  // namespace

Address bucket_address(Address address) {
  std::string bucket;
  std::string prefix;
  if (!RE2::FullMatch(address.url_or_folder, R"(s3://([a-z0-9.-]+)((?:/[\w.-]+)*)/?)", &bucket, &prefix))
    throw Error(Fault::input, "--remote-cache is no address of a bucket",
                "write s3://BUCKET or s3://BUCKET/FOLDER, in letters, digits and _ . -");
  const auto variable = [](const char* name, const std::string& fallback = {}) {
    const std::string value(trim(host_variable(name).value_or("")));
    return value.empty() ? fallback : value;
  };
  http::BucketKeys keys{.region = variable("AWS_REGION", variable("AWS_DEFAULT_REGION", "us-east-1")),
                        .id = variable("AWS_ACCESS_KEY_ID"),
                        .secret = variable("AWS_SECRET_ACCESS_KEY")};
  if (keys.id.empty() || keys.secret.empty())
    throw Error(Fault::input, "an s3:// cache needs keys", "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  const auto endpoint = http::Url::parse(
      variable("AWS_ENDPOINT_URL_S3",
               variable("AWS_ENDPOINT_URL", fmt::format("https://s3.{}.amazonaws.com", keys.region))));
  if (!endpoint) throw Error(Fault::input, "AWS_ENDPOINT_URL is no http or https URL");
  RE2::PartialMatch(endpoint->without_login, "^([^/]+//[^/]+)", &keys.origin);
  address.bucket_url = fmt::format("{}/{}{}", keys.origin, bucket, prefix);
  address.http.bucket = keys;
  // Entries are streamed, and every reader checks them.
  http::Headers& headers = address.http.credentials[{.origin = endpoint->origin()}] = {
      {"x-amz-content-sha256", "UNSIGNED-PAYLOAD"}};
  if (const std::string token = variable("AWS_SESSION_TOKEN"); !token.empty())
    headers["x-amz-security-token"] = token;
  return address;
}

std::unique_ptr<Backend> open_backend(const Address& address, const Cancellation& cancel) {
  if (address.is_folder()) {
    // Only the last part, so that a share that is not mounted is noticed.
    std::error_code ignored;
    if (address.writable) fs::create_directory(address.url_or_folder, ignored);
    return std::make_unique<FolderBackend>(address.url_or_folder, cancel);
  }
  http::ClientSettings settings = address.http;
  settings.slowest_rate = slowest_rate;
  return std::make_unique<HttpBackend>(
      address.bucket_url.empty() ? address.url_or_folder : address.bucket_url, std::move(settings), cancel);
}

}  // namespace ww::remote
