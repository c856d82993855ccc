// Faults in a user's file, gathered so that all of them are reported at once.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ww {

struct SourceText {
  std::string name;  // as the user would type it
  std::string content;
};

struct Location {
  std::shared_ptr<const SourceText> source;
  int line = 0;    // from 1; 0 means the file as a whole
  int column = 0;  // from 1, in bytes
  int length = 1;
};

struct Diagnostic {
  Location where;
  std::string message;
  std::string suggestion;
};

// "file:line:column: error: message", then the line with an underline, then the suggestion.
std::string render(const Diagnostic& diagnostic);

class Diagnostics {
 public:
  void add(Location where, std::string message, std::string suggestion = {});
  bool empty() const { return found_.empty(); }
  const std::vector<Diagnostic>& all() const { return found_; }

  // Throws one Error of Fault::input that shows each distinct fault, in the order of the files' lines.
  void throw_if_any() const;
  // For a fault after which nothing more can be read: adds it, and throws.
  void stop(Diagnostic fault);

 private:
  std::vector<Diagnostic> found_;
};

}  // namespace ww
