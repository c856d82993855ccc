#include "net/git/reader.h"

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"

namespace ww::git {
namespace {

std::string without_last_break(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

// Cuts up the output of `git cat-file --batch`: for each object a header line, the content, a line break.
class BatchReader {
 public:
  explicit BatchReader(const ObjectSink& sink) : sink_(sink) {}

  void take(std::string_view data) {
    while (!data.empty() && sound_) data.remove_prefix(in_header_ ? take_header(data) : take_content(data));
  }

  std::size_t finished() const { return finished_; }

 private:
  std::size_t take_header(std::string_view data) {
    const auto end = data.find('\n');
    header_ += data.substr(0, end);
    if (end == std::string_view::npos) return data.size();
    const std::vector<std::string> fields = split(std::exchange(header_, {}), ' ');
    sound_ = fields.size() == 3;
    if (!sound_) return data.size();
    in_header_ = false;
    left_ = parse_unsigned(fields[2]).value_or(0);
    sink_.begin({.id = fields[0], .type = fields[1], .size = left_});
    return end + 1;
  }

  std::size_t take_content(std::string_view data) {
    if (left_ == 0) {
      sink_.end();
      in_header_ = true;
      ++finished_;
      return 1;
    }
    data = data.substr(0, left_);
    left_ -= data.size();
    sink_.content(data);
    return data.size();
  }

  const ObjectSink& sink_;
  std::size_t finished_ = 0;
  std::uint64_t left_ = 0;
  std::string header_;
  bool in_header_ = true;
  bool sound_ = true;
};

}  // namespace

std::optional<std::string> Reader::try_read(const Arguments& arguments) const {
  CapturedProcess done = capture_process(command(arguments));
  if (!done.succeeded()) return std::nullopt;
  return without_last_break(std::move(done.output));
}

std::string Reader::read(const Arguments& arguments, std::string_view input) const {
  std::string output;
  read_into(arguments, input, [&](std::string_view piece) { output += piece; });
  return without_last_break(std::move(output));
}

void Reader::read_into(const Arguments& arguments, std::string_view input, const ByteSink& sink) const {
  ProcessSpec spec = command(arguments);
  spec.inputs[0] = input;
  spec.output = sink;
  const CapturedProcess done = capture_process(std::move(spec));
  if (!done.succeeded()) fail(trim(done.error_output));
}

std::vector<std::string> split_records(std::string_view output) {
  std::vector<std::string> records = split(output, '\0');
  std::erase(records, "");
  return records;
}

void read_objects(const Reader& git, const std::vector<std::string>& ids, const ObjectSink& sink) {
  if (ids.empty()) return;
  BatchReader reader(sink);
  git.read_into({"cat-file", "--batch", "--buffer"}, join(ids, "\n") + '\n',
                [&](std::string_view data) { reader.take(data); });
  if (reader.finished() < ids.size()) git.fail("it lacks the object " + ids[reader.finished()]);
}

std::set<std::string> lacking_objects(const Reader& git, const std::set<std::string>& ids) {
  std::set<std::string> lacking;
  if (ids.empty()) return lacking;
  for (const std::string& line : split_lines(git.read({"cat-file", "--batch-check"}, as_lines(ids)))) {
    if (line.ends_with(" missing")) lacking.insert(line.substr(0, line.find(' ')));
  }
  return lacking;
}

std::string as_lines(const std::set<std::string>& ids) {
  std::string text;
  for (const std::string& id : ids) text += id + '\n';
  return text;
}

ProcessSpec git_process(const std::vector<std::string>& arguments, const Cancellation& cancel) {
  const auto git = find_program("git");
  if (!git)
    throw Error(Fault::surroundings,
                "a `git` source, or a folder in a git checkout, needs git, which is not on PATH",
                "install git");
  ProcessSpec spec{.argv = {*git}, .cancel = &cancel};
  append(spec.argv, arguments);
  Environment& env = spec.env;
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE",
        "GIT_GRAFT_FILE", "GIT_CONFIG", "LANGUAGE"}) {
    env.erase(name);
  }
  for (const char* name : {"GIT_NO_REPLACE_OBJECTS", "GIT_NO_LAZY_FETCH", "GIT_LITERAL_PATHSPECS"})
    env[name] = "1";
  env["GIT_OPTIONAL_LOCKS"] = env["GIT_TERMINAL_PROMPT"] = "0";
  env["GIT_ALLOW_PROTOCOL"] = "";
  env["LC_ALL"] = "C";
  return spec;
}

std::optional<std::vector<Commit>> commits_between(const Reader& repository, const std::string& earlier,
                                                   const std::string& later) {
  const std::optional<std::string> listing =
      repository.try_read({"log", "-z", "--topo-order", "--no-show-signature", "--encoding=UTF-8",
                           "--format=%H %P%n%an%n%ae%n%s", "--end-of-options", later, '^' + earlier, "--"});
  if (!listing) return std::nullopt;
  constexpr std::size_t longest_field = 100;
  std::vector<Commit> commits;
  for (const std::string& record : split_records(*listing)) {
    std::vector<std::string> fields = split(record, '\n');
    fields.resize(4);
    const std::vector<std::string> ids = split(trim(fields[0]), ' ');
    commits.push_back({.id = ids.at(0),
                       .parents = {ids.begin() + 1, ids.end()},
                       .subject = fields[3].substr(0, longest_field),
                       .author = fields[1].substr(0, longest_field),
                       .author_email = fields[2].substr(0, longest_field)});
  }
  return commits;
}

}  // namespace ww::git
