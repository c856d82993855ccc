// A Cause says why a build failed, as far as its log tells.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ww::diagnose {

struct Excerpt {
  std::uint64_t first_line = 0;
  std::vector<std::string> lines;

  std::uint64_t end_line() const { return first_line + lines.size(); }
};

// All text in a Cause is printable.
struct Cause {
  std::string kind = "unknown";
  std::uint64_t line = 0;  // from 1; 0 when `text` is not from the log
  std::string text;
  std::string hint;
  Excerpt context;  // the lines around `line`
  Excerpt tail;     // the log's last lines
  // Of a crash, innermost call first.
  std::vector<std::string> python_stack;
  std::vector<std::string> native_stack;
};

struct EvidenceLine {
  std::string text;
  bool is_cause = false;
};
using Evidence = std::vector<EvidenceLine>;

// The excerpts with their line numbers, and the stacks.
Evidence evidence_of(const Cause& cause);
// The same as one text. Each line starts with `indent`.
std::string format_evidence(const Cause& cause, const std::string& indent);

// A cure to suggest. Empty if nothing is known. `notes` are the lines that followed the cause.
std::string cure_for(const Cause& cause, const std::string& notes);

}  // namespace ww::diagnose
