// A Command describes a subcommand as data, so that one file parses the command line for all of them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/log.h"

namespace ww::cli {

struct Option {
  std::string name;        // "--out"
  std::string value_name;  // "DIR"; empty for a flag
  std::string help;
  std::string alias;                 // "-j"
  std::string variable;              // read when the option is absent
  std::vector<std::string> choices;  // any value when empty
};

struct Operands {
  std::string name;  // "WHEEL"; empty if it takes none
  std::string help;
  int least = 0;
  int most = 0;  // -1 for any number
};

struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> options;  // those given, by Option::name
  std::vector<std::string> as_typed;                        // all, after the program's name

  bool has(const std::string& name) const { return options.contains(name); }
  std::optional<std::string> value(const std::string& name) const;
  std::vector<std::string> values(const std::string& name) const;
  // The items of an option that takes lists, such as "--arch A,B", each once.
  std::vector<std::string> items(const std::string& name) const;
  // The same, but this throws Fault::input for an item that is not `known`.
  std::vector<std::string> items_among(const std::string& name, const std::vector<std::string>& known) const;
  // What a flag was given in the form --name=A,B.
  std::vector<std::string> flag_values(const std::string& name) const;

  // Nothing if the option is absent. These throw Fault::input for a value of another kind.
  std::optional<std::uint64_t> number(const std::string& name, std::uint64_t least,
                                      std::uint64_t most = UINT64_MAX) const;
  std::optional<std::uint64_t> size(const std::string& name, std::uint64_t least = 0) const;
  std::optional<Seconds> duration(const std::string& name, Seconds least = {}) const;
};

struct Command {
  std::string name;  // "audit", or "cache gc" for one in a group
  std::string summary;
  std::string example;  // what follows its name
  Operands operands;
  std::vector<Option> options;
  // Returns the exit code. An Error that it throws is shown, and gives its fault's exit code.
  std::function<int(const Arguments&)> run;

  std::string example_line() const { return "wheelworks " + name + (example.empty() ? "" : ' ' + example); }
};

// Each file in commands/ defines one at namespace scope: `const Registration why_command({.name = "why",
// ...});`
struct Registration {
  explicit Registration(Command command);
};

// `build` comes first, and then the others by name.
const std::vector<Command>& registered_commands();

// `words` begin with the command's name. Nothing if they ask for help, which has then been printed.
std::optional<Arguments> parse_arguments(const Command& command, const std::vector<std::string>& words);

// Returns the exit code.
int dispatch(const std::vector<std::string>& words);

}  // namespace ww::cli
