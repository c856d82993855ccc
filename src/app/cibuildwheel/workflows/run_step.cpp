#include "app/cibuildwheel/workflows/run_step.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "app/cibuildwheel/shell.h"
#include "app/cibuildwheel/workflows/expression.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

using Words = std::vector<std::string>;
// Whether a command runs, or has succeeded. Nothing if only a run can tell.
using Truth = std::optional<bool>;

Truth both_of(Truth left, Truth right) {
  if (left == false || right == false) return false;
  return left && right ? Truth(true) : std::nullopt;
}

Truth opposite_of(Truth truth) {
  return truth ? Truth(!*truth) : std::nullopt;
}

Truth either_of(Truth left, Truth right) {
  return opposite_of(both_of(opposite_of(left), opposite_of(right)));
}

// The words between the brackets of `[ ]` or `[[ ]]`.
Truth test_of(const Words& words, bool has_patterns) {
  for (const std::string joint : {"||", "-o", "&&", "-a"}) {
    const auto place = std::ranges::find(words, joint);
    if (place == words.end()) continue;
    const Truth left = test_of({words.begin(), place}, has_patterns);
    const Truth right = test_of({place + 1, words.end()}, has_patterns);
    return joint == "||" || joint == "-o" ? either_of(left, right) : both_of(left, right);
  }
  if (words.size() > 1 && words[0] == "!")
    return opposite_of(test_of({words.begin() + 1, words.end()}, has_patterns));
  // The start of a tag's ref is known, and that is what scripts test.
  if (words.size() == 3 && (words[1] == "=" || words[1] == "==" || words[1] == "!=") &&
      !is_unknown(words[2])) {
    const std::string known = words[0].substr(0, words[0].find("${{"));
    const std::string start =
        words[2].substr(0, has_patterns ? words[2].find_first_of("*?[") : std::string::npos);
    Truth same = has_patterns ? matches_glob(words[2], known) : words[2] == known;
    const bool is_decided =
        same == true ? words[2].ends_with('*') : !start.starts_with(known) && !known.starts_with(start);
    if (is_unknown(words[0]) && !is_decided) same.reset();
    return words[1] == "!=" ? opposite_of(same) : same;
  }
  if (words.empty() || is_unknown(words.back())) return std::nullopt;
  if (words.size() == 1 || (words.size() == 2 && words[0] == "-n")) return !words.back().empty();
  return words.size() == 2 && words[0] == "-z" ? Truth(words[1].empty()) : std::nullopt;
}

// Lines such as "NAME=value", and "NAME<<END" with the lines up to END.
void read_assignments(const std::string& text, Truth is_written, Environment& variables) {
  const Words lines = split_lines(text);
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    std::string name;
    std::string sign;
    std::string value;
    if (!RE2::FullMatch(*line, R"(([\w-]+)(=|<<)(.*))", &name, &sign, &value)) continue;
    if (sign == "<<") {
      const auto end = std::find(line + 1, lines.end(), value);
      value = end == lines.end() ? unknown : join({line + 1, end}, "\n");
      line = end == lines.end() ? line : end;
    }
    variables[name] = is_written ? value : unknown;
  }
}

// The place of the word that names cibuildwheel as the program to run, after any launcher such as `pipx run`.
std::optional<std::size_t> place_of_program(const Words& words) {
  static const RE2 program(R"((?:.*/)?cibuildwheel(?:[\[=<>~@].*)?)");
  static const RE2 launcher(
      R"((?:.*/)?(?:python[\d.]*|py|pipx|uvx?|poetry|pdm|pixi|hatch|conda|(?:micro)?mamba|env|sudo|time|timeout|nice|exec)|\$\{\{.*)");
  static const RE2 takes_package("--(from|with|spec|group|only-group|extra)");
  for (std::size_t index = 0; index < words.size(); ++index) {
    const bool is_value = index > 0 && RE2::FullMatch(words[index - 1], takes_package);
    if (!is_value && RE2::FullMatch(words[index], program)) return index;
    if (words[index] == "install" || words[index] == "add" || !RE2::FullMatch(words[0], launcher)) break;
  }
  return std::nullopt;
}

// These look, install, or change the runner, and a build in a container sees none of that.
bool leaves_checkout_alone(const std::string& command) {
  static const RE2 harmless(
      R"((echo|printf|ls|cat|df|du|env|printenv|pwd|set|unset|source|\.|which|command|uname|true|:|exit|mkdir|sudo|)"
      R"(docker|apt|apt-get|brew|rustup|rustc|jq|grep|tee|head|tail|sort|wc|date|sysctl|free|nproc|twine|pytest|\S*pip[\dx]*|)"
      R"(git (config|log|status|describe|rev-parse|fetch|tag|submodule)|uv (pip|sync|venv|tool|python)|)"
      R"(\S*python[\d.]* +(-I?m +(pip|venv|pytest|twine)|-V+|--version))( .*)?)");
  return RE2::FullMatch(command, harmless);
}

class ScriptFollower {
 public:
  ScriptFollower(const Environment& variables, Environment files, fs::path folder,
                 const Repository& repository, recipe::ExpansionBudget& budget)
      : variables_(variables),
        exported_(variables),
        folder_(std::move(folder)),
        repository_(repository),
        budget_(budget) {
    effects_.files = std::move(files);
  }

  void follow(const std::string& script) {
    constexpr int deepest = 16;
    if (depth_ == deepest) return;
    ++depth_;
    budget_.spend(script.size());
    named_.merge(variables_named_in(script));
    for (ShellCommand& command : split_commands(script)) {
      while (!command.words.empty() && take_keyword(command)) command.words.erase(command.words.begin());
      if (command.words.empty() || has_ended_) continue;
      const Truth before = status_;
      const Truth is_reached = command.joint == "&&"   ? before
                               : command.joint == "||" ? opposite_of(before)
                                                       : true;
      if (command.joint != "|") runs_ = both_of(branches_.empty() ? true : branches_.back().runs, is_reached);
      const Truth own = runs_ == false ? true : run(command);
      status_ = command.joint == "&&"   ? both_of(before, own)
                : command.joint == "||" ? either_of(before, own)
                                        : own;
    }
    --depth_;
  }

  ScriptEffects finish() {
    if (writes_unknown_) effects_.variables = named_;
    read_assignments(written_[false], true, effects_.variables);
    read_assignments(written_[true], true, effects_.outputs);
    return std::move(effects_);
  }

 private:
  struct Branch {
    Truth outer;             // whether the `if` or the loop as a whole runs
    Truth is_taken = false;  // whether an earlier branch has run
    Truth runs;
    std::string subject = unknown;  // of a `case`
  };

  bool take_keyword(ShellCommand& command) {
    const std::string word = command.words.front();
    const Truth outer = branches_.empty() ? true : branches_.back().runs;
    if (word == "if") {
      branches_.push_back({.outer = outer, .runs = outer});
    } else if (word == "case" && command.words.size() > 2) {
      const std::string subject = value_of(command.words[1]);
      branches_.push_back({.outer = outer, .runs = false, .subject = subject});
      command.words.erase(command.words.begin(), command.words.begin() + 2);
    } else if (word == "for" || word == "while" || word == "until") {
      branches_.push_back({.outer = outer, .runs = both_of(outer, std::nullopt)});
      return false;
    } else if (word == "{") {
      printed_.clear();
      is_in_group_ = true;
    } else if (branches_.empty()) {
      return false;
    } else if (word == "then" || word == "elif" || word == "else") {
      Branch& branch = branches_.back();
      branch.runs =
          both_of(both_of(branch.outer, opposite_of(branch.is_taken)), word == "then" ? status_ : true);
      if (word == "then") branch.is_taken = either_of(branch.is_taken, status_);
    } else if (word == "fi" || word == "done" || word == "esac") {
      branches_.pop_back();
    } else if (word.ends_with(')') && !contains(word, "(")) {
      Branch& branch = branches_.back();
      const std::string pattern = join(plain_words(word.substr(0, word.size() - 1)), " ");
      Truth matches = test_of({branch.subject, "==", pattern}, true);
      // It is the last of several, as in `a | b)`.
      if (std::exchange(command.joint, "") == "|") matches = either_of(matches, std::nullopt);
      branch.runs = both_of(both_of(branch.outer, opposite_of(branch.is_taken)), matches);
      branch.is_taken = either_of(branch.is_taken, matches);
    } else {
      return word == "do";
    }
    return true;
  }

  std::optional<std::string> read(const std::string& word) const try {
    std::string path = word;
    const bool is_from_top =
        RE2::Replace(&path, R"(^\$\{\{\s*(github\.workspace|\$GITHUB_WORKSPACE)\s*\}\})", ".");
    if (!RE2::FullMatch(path, R"([\w.][\w./-]{0,200})")) return std::nullopt;
    return repository_.read(((is_from_top ? "" : folder_) / path).lexically_normal());
  } catch (const Error&) {
    return std::nullopt;  // It is no text.
  }

  // As a part of the present command, so that an unclosed `if` ends with it.
  void follow_inner(const std::string& script) {
    const Truth runs = runs_;
    const std::size_t count = branches_.size();
    branches_.push_back({.outer = runs, .runs = runs});
    follow(script);
    branches_.resize(count);
    runs_ = runs;
  }

  // Returns whether the command runs a shell script of the repository.
  bool follow_file(const Words& words, const Words& own_variables) {
    const bool is_sourced = words[0] == "source" || words[0] == ".";
    auto name = words.begin();
    if (is_sourced || words[0] == "bash" || words[0] == "sh")
      name = std::find_if(name + 1, words.end(), [](const auto& each) { return !each.starts_with('-'); });
    if (name == words.end() || (name == words.begin() && !name->ends_with(".sh"))) return false;
    const std::optional<std::string> script = read(*name);
    if (!script ||
        !contains_any(*script, {"CIBW_", "cibuildwheel", "GITHUB_ENV", is_sourced ? "=" : "CIBW_"}))
      return false;
    const auto outer = std::tuple(variables_, exported_, folder_, has_ended_, exports_all_);
    for (const std::string& each : own_variables) assign(each, true);
    follow_inner(*script);
    if (!is_sourced) std::tie(variables_, exported_, folder_, has_ended_, exports_all_) = outer;
    return true;
  }

  // What a program in another language does is unknown, but it can set or run only what it names.
  void glance_at_files(Words words) {
    static const Environment usual{
        {"make", "Makefile"}, {"nox", "noxfile.py"}, {"tox", "tox.ini"}, {"just", "justfile"}};
    for (const std::string& word : Words(words)) words.push_back(value_or(usual, word));
    for (const std::string& word : words) {
      const std::string text = RE2::PartialMatch(word, R"((^|/)[\w-]+$|\.(py|sh|bash|js|env|ini|mk)$)")
                                   ? read(word).value_or("")
                                   : "";
      named_.merge(variables_named_in(text));
      writes_unknown_ = writes_unknown_ || contains(text, "GITHUB_ENV");
      effects_.may_build = effects_.may_build || contains(text, "cibuildwheel");
    }
  }

  std::string value_of(const std::string& word) {
    std::string inner;
    static const RE2 substitution(R"re((?s)(?:\w+=)?"?\$?\((.*)\)"?)re");
    if (contains(word, "cibuildwheel") && RE2::FullMatch(word, substitution, &inner)) follow_inner(inner);
    std::size_t size = 0;
    const auto look_up = [&](const std::string& name) {
      std::string value = value_or(variables_, name, name.starts_with("CIBW_") ? "" : "${{ $" + name + " }}");
      budget_.spend_on_value(size, value.size());
      size += value.size();
      return value;
    };
    if (const std::optional<std::string> value = evaluate_word(word, look_up)) return *value;
    // The name of an assignment is known though its value is not.
    std::string name;
    RE2::PartialMatch(word, R"(^["']?([\w-]+=))", &name);
    return name + "${{ " + replace_all(word, "\n", " ") + " }}";
  }

  void assign(const std::string& assignment, bool exports) {
    const std::string name = assignment.substr(0, assignment.find('='));
    if (name != assignment) variables_[name] = runs_ ? assignment.substr(name.size() + 1) : unknown;
    if ((exports || exports_all_ || exported_.contains(name)) && variables_.contains(name))
      exported_[name] = variables_[name];
  }

  // Returns whether it succeeds.
  Truth run(const ShellCommand& command) {
    static const RE2 assignment(R"((?s)\w+=.*)");
    static const RE2 redirection(R"(\d*(?:>>?|<<?-?)(.*))");
    Words words;
    std::string file;
    bool replaces_file = false;
    for (auto word = command.words.begin(); word != command.words.end(); ++word) {
      std::string target;
      if (RE2::FullMatch(*word, redirection, &target)) {
        const bool is_input = word->starts_with('<');
        replaces_file = replaces_file || (word->starts_with('>') && !word->starts_with(">>"));
        if (target.empty() && word + 1 != command.words.end()) target = *++word;
        if (!is_input && !target.empty() && !target.starts_with('&') && !target.starts_with("/dev/"))
          file = target;
        continue;
      }
      // A variable that stands alone, as `$FLAGS` does, is several words.
      const bool is_split = RE2::FullMatch(*word, R"(\$\{?\w+\}?)") && !contains(command.words, "[[") &&
                            command.words.front() != "echo";
      const std::string value = value_of(*word);
      append(words, is_split && !is_unknown(value) ? plain_words(value) : Words{value});
    }
    const auto first =
        std::ranges::find_if_not(words, [](const auto& each) { return RE2::FullMatch(each, assignment); });
    const Words own_variables(words.begin(), first);
    words.erase(words.begin(), first);
    if (words.empty() || words[0] == "export") {
      for (const std::string& each : words.empty() ? own_variables : words) assign(each, !words.empty());
      return true;
    }
    if (words[0] == "[" || words[0] == "[[")
      return test_of({words.begin() + 1, words.end() - (words.size() > 1 ? 1 : 0)}, words[0] == "[[");
    if (words[0] == "test") return test_of({words.begin() + 1, words.end()}, false);
    if (words[0] == "cd") folder_ = runs_ ? (folder_ / words.back()).lexically_normal() : fs::path(unknown);
    if (words[0] == "set" && words.size() > 1 && RE2::FullMatch(words.back(), "[-+][a-z]*a[a-z]*|allexport"))
      exports_all_ = words[1].starts_with('-');
    if (words[0] == "unset") {
      for (const std::string& name : Words(words.begin() + 1, words.end())) assign(name + '=', false);
    }
    if (words[0] == "tee" && words.size() > 1) file = command.words.back();
    print(words, command, file);
    note_file(words, file, replaces_file);
    if (follow_file(words, own_variables)) return true;
    note_command(words, own_variables, command,
                 RE2::FullMatch(file, R"(["']?(\$\{?GITHUB_WORKSPACE)?[^/~$"'].*|.*workspace.*)"));
    has_ended_ = has_ended_ || (words[0] == "exit" && runs_);
    // These are run for their work and not for an answer, and a release is a run in which they succeed.
    static const RE2 does_work(R"(true|echo|tee|cd|mkdir|set|rm|cp|ls|tar|\S*pip[\dx]*|uv)");
    return RE2::FullMatch(words[0], does_work) || is_after_call_ || contains(words, "install") ? Truth(true)
                                                                                               : std::nullopt;
  }

  void print(const Words& words, const ShellCommand& command, const std::string& file) {
    if (words[0] == "}") is_in_group_ = false;
    if (words[0] != "}" && words[0] != "tee") {
      std::string text = unknown + '\n';
      if (words[0] == "echo") text = join({words.begin() + 1, words.end()}, " ") + '\n';
      if (words[0] == "echo" && text.starts_with("-e ")) text = replace_all(text.substr(3), "\\n", "\n");
      if (words[0] == "cat" && words.size() == 2) text = read(words[1]).value_or(unknown) + '\n';
      if (words[0] == "cat" && words.size() == 1)
        text = command.has_plain_input ? command.input
                                       : value_of('"' + replace_all(command.input, "\"", "\\\"") + '"');
      if (!runs_) RE2::GlobalReplace(&text, R"((?m)^([\w-]+)=.*$)", R"(\1=)" + unknown);
      printed_ = is_in_group_ ? printed_ + text : text;
      budget_.spend(printed_.size());
    }
    if (!contains_any(file, {"GITHUB_ENV", "GITHUB_OUTPUT"})) return;
    written_[contains(file, "GITHUB_OUTPUT")] += printed_;
    if (contains(file, "GITHUB_ENV") && RE2::PartialMatch(printed_, R"((?m)^\$\{\{)")) writes_unknown_ = true;
  }

  // Any later command that names a file may have changed it.
  void note_file(const Words& words, const std::string& file, bool replaces_it) {
    if (place_of_program(words)) return;
    std::erase_if(effects_.files,
                  [&](const auto& each) { return contains(join(words, " ") + file, base_name(each.first)); });
    const bool is_known = (words[0] == "cat" || words[0] == "echo") && runs_ == true && !is_unknown(printed_);
    if (replaces_it && is_known && RE2::FullMatch(file, R"([\w./-]+)"))
      effects_.files[(folder_ / file).lexically_normal()] = printed_;
  }

  void note_command(const Words& words, const Words& own_variables, const ShellCommand& command,
                    bool writes_in_checkout) {
    static const RE2 pin(R"(cibuildwheel(?:\[.*\])?\s*(?:@v?(\d.*)|([=<>~!].*)))");
    for (std::size_t index = 0; index < words.size(); ++index) {
      if (std::string exact, range; RE2::FullMatch(words[index], pin, &exact, &range))
        effects_.version = exact.empty() ? range : "==" + exact;
      if (index > 0 && RE2::FullMatch(words[index - 1], "-[rc]|--requirements?|--constraints?"))
        effects_.requirement_files.push_back(folder_ / words[index]);
    }
    const bool is_piped = command.joint == "|" && is_after_call_;
    const std::optional<std::size_t> place = place_of_program(words);
    is_after_call_ = is_piped || place;
    if (is_piped) return effects_.calls.back().filters.push_back(words);
    if (!place) {
      const bool is_syntax = RE2::FullMatch(words[0], R"(cd|\}|for|while|until|case|\$\{\{ \(.*)");
      const bool is_opaque = !is_syntax && !leaves_checkout_alone(replace_all(join(words, " "), "\n", " "));
      if ((is_opaque || writes_in_checkout) && effects_.calls.empty())
        effects_.changes.push_back(join(command.words, " "));
      if (is_opaque || words[0] == "cat" || words[0] == "grep") glance_at_files(words);
      return;
    }
    if (words[0] == "uv" && contains(words, "run")) effects_.requirement_files.push_back(folder_ / "uv.lock");
    const auto program = words.begin() + static_cast<std::ptrdiff_t>(*place);
    ShellCall& call = effects_.calls.emplace_back(ShellCall{.arguments = {program + 1, words.end()},
                                                            .variables = exported_,
                                                            .folder = folder_,
                                                            .files = effects_.files});
    for (const Words& some : {own_variables, words[0] == "env" ? Words(words.begin(), program) : Words{}}) {
      for (const std::string& each : some) {
        if (const auto parts = split_once(each, "="))
          call.variables[std::string(parts->first)] = parts->second;
      }
    }
  }

  Environment variables_;
  Environment exported_;
  fs::path folder_;
  const Repository& repository_;
  recipe::ExpansionBudget& budget_;
  ScriptEffects effects_;
  std::vector<Branch> branches_;
  Truth runs_ = true;                    // of the present command
  Truth status_ = true;                  // of the last
  std::string printed_;                  // by the last command, or by all those of a `{ }` so far
  std::map<bool, std::string> written_;  // to $GITHUB_ENV, and for `true` to $GITHUB_OUTPUT
  Environment named_;                    // in the scripts so far, and in the files that they name
  bool exports_all_ = false;
  bool writes_unknown_ = false;
  bool has_ended_ = false;
  bool is_in_group_ = false;
  bool is_after_call_ = false;
  int depth_ = 0;
};

}  // namespace

ScriptEffects follow_script(const std::string& script, const Environment& variables, const Environment& files,
                            const fs::path& folder, const Repository& repository,
                            recipe::ExpansionBudget& budget) {
  ScriptFollower follower(variables, files, folder, repository, budget);
  follower.follow(script);
  return follower.finish();
}

Environment variables_named_in(const std::string& script) {
  Environment variables;
  re2::StringPiece rest(script);
  for (std::string name; RE2::FindAndConsume(&rest, R"(\b(CIBW_\w+))", &name);)
    variables[name] = "${{ what an earlier step writes }}";
  return variables;
}

}  // namespace ww::cibuildwheel
