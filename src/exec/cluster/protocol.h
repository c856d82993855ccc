// The messages between a run and a node, a line at a time: one Job goes out, and Replies come back. Both ends
// must be the same version of wheelworks, so this is no stored format.
#pragma once

#include <variant>

#include "exec/script/spec.h"

namespace ww::cluster {

// One attempt at a script step. The files of its inputs are in the shared cache.
struct Job {
  std::string step;
  std::string recipe;
  script::ScriptSpec spec;
  engine::Inputs inputs;
  Digest key;
  unsigned cpus = 1;
  bool last_attempt = true;
  bool is_test = false;
};

struct Arrived {
  std::string node;
  std::string job_id;
};

struct LogPiece {
  std::string bytes;
};

// The shared cache could not give these inputs whole.
struct MissingInputs {
  std::vector<Digest> trees;
};

using Reply = std::variant<Arrived, LogPiece, MissingInputs, engine::Result>;

std::string format_job(const Job& job);
// Throws Fault::surroundings for a job from another version.
Job parse_job(std::string_view line);

std::string format_reply(const Reply& reply);

// Takes a job's output. `on_other` gets the lines that are no replies, such as those of a site's task prolog.
// An unfinished last line is held back, so a node that dies in mid-reply has said nothing.
ByteSink reply_reader(const std::function<void(Reply)>& on_reply, const ByteSink& on_other);

}  // namespace ww::cluster
