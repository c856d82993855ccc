#include "app/cibuildwheel/shell.h"

#include <re2/re2.h>

#include <utility>

#include "core/base/text.h"
#include "core/base/variables.h"
#include "model/recipe/template.h"

namespace ww::cibuildwheel {
namespace {

// Follows quotes and substitutions through a script, a character at a time.
class Nesting {
 public:
  // Whether a separator here would count as one.
  bool is_plain() const { return closers_.empty() && !escaped_; }
  char innermost() const { return closers_.empty() ? '\0' : closers_.back(); }

  void pass(char letter) {
    const char before = std::exchange(previous_, letter);
    if (std::exchange(escaped_, false)) {
      previous_ = '\\';
    } else if (letter == innermost()) {
      closers_.pop_back();
    } else if (innermost() != '\'' && innermost() != '\n') {
      open(before, letter);
    }
  }

 private:
  void open(char before, char letter) {
    const bool in_quotes = innermost() == '"';
    escaped_ = letter == '\\';
    if (letter == '"' || letter == '`' || (letter == '\'' && !in_quotes)) closers_ += letter;
    if (letter == '(' && (before == '$' || !in_quotes)) closers_ += ')';
    if (letter == '{' && before == '$') closers_ += '}';
    if (letter == '#' && closers_.empty() && (before == ' ' || before == '\n')) closers_ += '\n';
  }

  std::string closers_;
  char previous_ = '\n';
  bool escaped_ = false;
};

// Takes "NAME", "{NAME}" or "(pwd)" from the front of `rest`, which follows a $.
std::optional<std::string> take_variable(std::string_view& rest, const VariableLookup& lookup) {
  if (rest.starts_with("(pwd)")) {
    rest.remove_prefix(5);
    return lookup("PWD");
  }
  if (const auto name = take_variable_name(rest))
    return recipe::is_variable_name(*name) ? std::optional(lookup(*name)) : std::nullopt;
  if (rest.starts_with('(') || rest.starts_with('{')) return std::nullopt;
  return "$";
}

// Without a lookup, $ and ` are plain characters.
std::optional<std::string> unquote(std::string_view word, const VariableLookup* lookup) {
  std::string value;
  char quote = '\0';
  while (!word.empty()) {
    const char letter = word.front();
    word.remove_prefix(1);
    const bool is_live = quote != '\'';
    if (letter == quote || (quote == '\0' && (letter == '\'' || letter == '"'))) {
      quote = letter == quote ? '\0' : letter;
    } else if (is_live && letter == '\\' && !word.empty() &&
               (quote == '\0' || contains("$`\"\\\n", word.substr(0, 1)))) {
      if (word.front() != '\n') value += word.front();
      word.remove_prefix(1);
    } else if (is_live && lookup != nullptr && (letter == '$' || letter == '`')) {
      const auto expanded = letter == '$' ? take_variable(word, *lookup) : std::nullopt;
      if (!expanded) return std::nullopt;
      value += *expanded;
    } else {
      value += letter;
    }
  }
  return quote == '\0' ? std::optional(value) : std::nullopt;
}

}  // namespace

std::vector<std::string> raw_words(std::string_view text) {
  std::vector<std::string> words{""};
  Nesting nesting;
  for (const char letter : text) {
    const bool was_plain = nesting.is_plain();
    const bool in_comment = nesting.innermost() == '\n';
    nesting.pass(letter);
    if (in_comment || nesting.innermost() == '\n' || (was_plain && contains(" \t\r\n", {&letter, 1}))) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == "\\\n"; });
  return words;
}

std::optional<std::string> evaluate_word(std::string_view word, const VariableLookup& lookup) {
  return unquote(word, &lookup);
}

std::vector<std::string> plain_words(std::string_view text) {
  std::vector<std::string> words = raw_words(text);
  for (std::string& word : words) word = unquote(word, nullptr).value_or(word);
  return words;
}

std::vector<ShellCommand> split_commands(std::string_view script) {
  static const RE2 here_document(R"re(<<-?\s*(['"]?)(\w+))re");
  std::vector<ShellCommand> commands(1);
  std::string text;
  Nesting nesting;
  std::size_t first_of_line = 0;
  std::string end_of_input;
  while (!script.empty() || !text.empty()) {
    const std::size_t open_test = text.rfind("[[ ");
    const bool is_in_test = open_test != std::string::npos && text.find("]]", open_test) == std::string::npos;
    const bool ends_line = script.starts_with('\n') && (nesting.is_plain() || nesting.innermost() == '\n');
    std::string joint;
    for (const std::string each : {"&&", "||", "|", ";"}) {
      if (joint.empty() && nesting.is_plain() && !is_in_test && script.starts_with(each)) joint = each;
    }
    if (!script.empty() && !ends_line && joint.empty()) {
      std::string quote;
      re2::StringPiece rest(script.data(), script.size());
      if (nesting.is_plain() && script.starts_with("<<") &&
          RE2::Consume(&rest, here_document, &quote, &end_of_input)) {
        first_of_line = commands.size() - 1;
        commands.back().has_plain_input = !quote.empty();
      }
      nesting.pass(script.front());
      text += script.front();
      script.remove_prefix(1);
      continue;
    }
    script.remove_prefix(ends_line ? 1 : joint.size());
    nesting = {};
    commands.back().words = raw_words(std::exchange(text, ""));
    if (!commands.back().words.empty()) commands.push_back({.joint = joint == ";" ? "" : joint});
    while (ends_line && !end_of_input.empty() && !script.empty()) {
      const std::string_view line = script.substr(0, script.find('\n'));
      script.remove_prefix(std::min(script.size(), line.size() + 1));
      if (trim(line) == end_of_input) end_of_input.clear();
      if (!end_of_input.empty()) commands[first_of_line].input.append(line).push_back('\n');
    }
  }
  if (commands.back().words.empty()) commands.pop_back();
  return commands;
}

std::vector<std::string> split_fields(std::string_view text) {
  std::vector<std::string> fields{""};
  Nesting nesting;
  for (const char letter : text) {
    if (nesting.is_plain() && letter == ';') {
      fields.emplace_back();
    } else {
      fields.back() += letter;
    }
    nesting.pass(letter);
  }
  return fields;
}

}  // namespace ww::cibuildwheel
