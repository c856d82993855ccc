// `wheelworks rebuild`: builds a wheel again from its statement.
#include "app/run/rebuild.h"

#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/supervise.h"
#include "formats/yaml/document.h"

namespace ww::cli {
namespace {

fs::path find_statement(const fs::path& wheel, const Arguments& arguments) {
  if (const auto named = arguments.value("--statement")) return *named;
  const fs::path in_folder = wheel.parent_path() / release::statement_path(wheel.filename());
  for (const fs::path& path : {wheel.parent_path() / in_folder.filename(), in_folder}) {
    if (fs::exists(path)) return path;
  }
  throw Error(
      Fault::input,
      fmt::format("there is no {} beside the wheel, or in provenance/ there", in_folder.filename().native()),
      "name it with --statement; a build leaves it in wheelworks-report/provenance");
}

int run_rebuild(Arguments arguments) {
  constexpr std::size_t largest_statement = std::size_t{256} << 20U;
  const fs::path wheel = std::exchange(arguments.operands, {}).front();
  if (!fs::is_regular_file(wheel))
    throw Error(Fault::input, "there is no file " + wheel.native(), "name a wheel or an sdist");
  std::optional<attestation::Key> key;
  if (const auto path = arguments.value("--key")) key = attestation::Key::load_public(*path);
  const fs::path statement = find_statement(wheel, arguments);
  const std::string text = yaml::read_text(statement, largest_statement);
  run::Rebuild rebuild = with_context(statement.native(), [&] {
    return run::Rebuild::from_statement(wheel, text, key, arguments.values("--source"));
  });
  rebuild.statement = statement;
  rebuild.out_dir = arguments.value("--out");
  run::Request request = request_from(arguments);
  run::ask_for_rebuild(request, std::move(rebuild));
  std::string verdict;
  return run::supervise(
      request, [&](run::Session& session) { verdict = run::rebuild(session); },
      [&](run::Session& /*session*/, int exit_code) {
        if (verdict.empty()) return std::max(exit_code, 1);
        print(fmt::format("\n{}{}", verdict,
                          key ? "The statement is signed by that key.\n"
                          : attestation::is_envelope(text)
                              ? "The statement's signature was not checked; --key does that.\n"
                              : ""));
        return 0;
      });
}

const std::vector<Option> rebuild_options{
    {.name = "--statement",
     .value_name = "FILE",
     .help = "Its statement (default: beside it, or in provenance/ there)"},
    {.name = "--key",
     .value_name = "FILE",
     .help = "The public key, in PEM, that must have signed the statement"},
    {.name = "--source", .value_name = "DIR", .help = "Your copy of a local source that it was built from"},
    {.name = "--out", .value_name = "DIR", .help = "Keep the rebuilt file there"},
    jobs_option,
    verbose_option,
    quiet_option,
    cache_dir_option,
    cache_limit_option};

const Registration rebuild_command(
    {.name = "rebuild",
     .summary = "Build a wheel again from its statement, and say whether the bytes are the same",
     .example = "public/latest/demo-1.0-cp313-cp313-manylinux_2_28_x86_64.whl --key public.pem",
     .operands =
         {.name = "WHEEL", .help = "A wheel or an sdist that wheelworks has built", .least = 1, .most = 1},
     .options = joined({rebuild_options, engine_options(), fetch_options()}),
     .run = run_rebuild});

}  // namespace
}  // namespace ww::cli
