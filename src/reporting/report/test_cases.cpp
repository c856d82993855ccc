#include "reporting/report/test_cases.h"

#include <expat.h>
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <memory>

#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::report {
namespace {

// `attributes` holds names and values in turn, up to a null.
std::string attribute_of(const XML_Char** attributes, std::string_view name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (name == attributes[0]) return attributes[1];
  }
  return {};
}

double seconds_in(const std::string& text) {
  // Some runners write "1,234.5".
  const double seconds = std::strtod(replace_all(text, ",", "").c_str(), nullptr);
  return std::isfinite(seconds) && seconds > 0 ? seconds : 0;
}

class JunitReader {
 public:
  JunitReader() {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const XML_Char* name, const XML_Char** attributes) noexcept {
          static_cast<JunitReader*>(self)->open(name, attributes);
        },
        [](void* self, const XML_Char* name) noexcept { static_cast<JunitReader*>(self)->close(name); });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const XML_Char* text, int length) noexcept {
      if (std::string* target = static_cast<JunitReader*>(self)->text_)
        target->append(text, static_cast<std::size_t>(length));
    });
    // No runner declares entities, and a few of them could fill the memory.
    XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const XML_Char*, const XML_Char*,
                                                     const XML_Char*, int declares) noexcept {
      if (declares != 0) static_cast<JunitReader*>(self)->pass_over();
    });
  }

  std::vector<TestSuite> read(std::string_view xml) {
    if (xml.size() > std::numeric_limits<int>::max()) throw Error(Fault::step, "it is too large");
    const XML_Status status = XML_Parse(parser_.get(), xml.data(), static_cast<int>(xml.size()), XML_TRUE);
    if (status == XML_STATUS_OK || is_other_kind_) return std::move(suites_);
    throw Error(Fault::step, fmt::format("line {}: {}", XML_GetCurrentLineNumber(parser_.get()),
                                         XML_ErrorString(XML_GetErrorCode(parser_.get()))));
  }

 private:
  void pass_over() {
    is_other_kind_ = true;
    XML_StopParser(parser_.get(), XML_FALSE);
  }

  void open(std::string_view name, const XML_Char** attributes) {
    if (case_) return open_in_case(*case_, name, attributes);
    if (name == "testsuite" || name == "testsuites") {
      open_suites_.push_back(suites_.size());
      suites_.push_back({attribute_of(attributes, "name"), attribute_of(attributes, "timestamp")});
    } else if (open_suites_.empty()) {
      pass_over();
    } else if (name == "testcase") {
      case_ = {.class_name = attribute_of(attributes, "classname"),
               .name = attribute_of(attributes, "name"),
               .seconds = seconds_in(attribute_of(attributes, "time"))};
      if (case_->class_name.empty()) case_->class_name = suites_[open_suites_.back()].name;
    }
  }

  void open_in_case(TestCase& test, std::string_view name, const XML_Char** attributes) {
    using enum TestCase::Result;
    if (++depth_in_case_ > 1) return;
    if (name == "system-out" || name == "system-err") text_ = &test.output;
    if (name != "failure" && name != "error" && name != "skipped") return;
    text_ = &test.details;
    if (!test.details.empty()) test.details += '\n';
    // A case may fail, and then meet an error while it cleans up.
    if (test.result == failure || test.result == error) return;
    test.result = name == "failure" ? failure : name == "error" ? error : skipped;
    test.message = attribute_of(attributes, "message");
  }

  void close(std::string_view name) {
    if (depth_in_case_ > 0) {
      if (--depth_in_case_ == 0) text_ = nullptr;
    } else if (case_) {
      suites_[open_suites_.back()].cases.push_back(std::move(*case_));
      case_.reset();
    } else if (name == "testsuite" || name == "testsuites") {
      open_suites_.pop_back();
    }
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::vector<TestSuite> suites_;
  std::vector<std::size_t> open_suites_;
  std::optional<TestCase> case_;
  std::size_t depth_in_case_ = 0;
  std::string* text_ = nullptr;  // the member of `case_` that takes the text of the open element
  bool is_other_kind_ = false;
};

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

std::vector<TestSuite> parse_junit(std::string_view xml) {
  return JunitReader().read(xml);
}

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
