#include "reporting/report/test_cases.h"

#include <fmt/core.h>

#include "core/base/units.h"
#include "reporting/report/junit_reader.h"

namespace ww::report {
namespace {

// Secrets are masked after parsing, since XML has many ways to spell a secret.
void add_cases(StepRecord& step, std::string_view xml, const engine::SecretMask& mask) {
  for (TestSuite& suite : parse_junit(xml)) {
    for (TestCase& each : suite.cases) {
      for (std::string* text : {&each.class_name, &each.name, &each.message, &each.details, &each.output})
        *text = mask.apply(*text);
      step.test_cases.push_back(std::move(each));
    }
  }
}

}  // namespace

void gather_test_cases(Run& run, const store::Store& store, engine::RemoteCache* remote,
                       const engine::SecretMask& mask) {
  constexpr std::uint64_t largest_file = std::uint64_t{256} << 20U;
  for (StepRecord& step : run.steps) {
    std::optional<Digest> output = step.outcome.failure ? step.outcome.failure->output : step.outcome.output;
    if (!output) output = step.outcome.output_when_cut;
    if (!step.info.is_test || !output) continue;
    const auto warn_if_unread = [&](const std::string& subject, const auto& read) {
      try {
        read();
      } catch (const Error& error) {
        const std::string text = fmt::format("junit.xml lacks the cases in {}: {}", subject, error.message());
        run.notes.push_back(
            engine::Notice::warning(step.info.name, {"unread-junit", mask.apply(subject), mask.apply(text)}));
      }
    };
    store::Tree files;
    warn_if_unread("$OUT", [&] { files = store.read_tree(*output); });
    for (const auto& file : files.entries()) {
      if (!file.second.is_file() || !file.first.ends_with(".xml")) continue;
      warn_if_unread("$OUT/" + file.first, [&] {
        const store::Blob& blob = file.second.blob;
        if (blob.size > largest_file)
          throw Error(Fault::step, "it is larger than " + format_size(largest_file));
        if (remote != nullptr) remote->complete(*output);
        add_cases(step, store.read_blob(blob.digest), mask);
      });
    }
  }
}

}  // namespace ww::report
