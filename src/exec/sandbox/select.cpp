#include "exec/sandbox/select.h"

#include <fmt/core.h>

#include <elf.h>
#include <array>
#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/text.h"
#include "exec/sandbox/certificates.h"
#include "exec/sandbox/launch.h"
#include "exec/sandbox/root_layout.h"

namespace ww::sandbox {
namespace {

std::unique_ptr<Executor> start_engine(const std::string& name, const EngineChoice& choice,
                                       const store::Store& store) {
  const std::optional<fs::path> program = find_program(name);
  if (!program) {
    throw no_sandbox(name + " is not on PATH",
                     fmt::format("install the package `{}`", name == "bwrap" ? "bubblewrap" : name));
  }
  std::unique_ptr<Executor> executor = name == "bwrap"
                                           ? make_bubblewrap(*program, choice.options, store)
                                           : make_container_engine(*program, choice.options, store);
  probe(*executor, store, host_architecture());
  return with_certificates(std::move(executor), choice.ca_file, store);
}

}  // namespace

std::vector<std::string> engine_names() {
  return {"bwrap", "docker", "podman"};
}

std::unique_ptr<Executor> select_executor(const EngineChoice& choice, const store::Store& store) {
  if (choice.name != "auto") return start_engine(choice.name, choice, store);
  std::string reasons;
  for (const std::string& name : engine_names()) {
    try {
      return start_engine(name, choice, store);
    } catch (const Error& error) {
      if (error.fault() != Fault::unreachable) throw;
      reasons += fmt::format("\n  {}\n    {}", replace_all(error.message(), "\n", "\n  "), error.hint());
    }
  }
  throw no_sandbox("no sandbox works here, and nothing is built without one" + reasons,
                   "mend any one of these; `wheelworks doctor` checks again");
}

namespace {

using namespace std::string_view_literals;

struct Machine {
  std::string_view architecture;
  Elf64_Half number;
  std::string_view code;  // the system call exit(0)
};

constexpr std::array<Machine, 2> machines{{
    {"x86_64", EM_X86_64, "\xb8\x3c\x00\x00\x00\x31\xff\x0f\x05"sv},
    {"aarch64", EM_AARCH64, "\x00\x00\x80\xd2\xa8\x0b\x80\xd2\x01\x00\x00\xd4"sv},
}};

template <class Header>
std::string bytes_of(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

// A static program, since a root with the host's shell would need the host's libraries too.
std::string smallest_program(const Machine& machine) {
  constexpr Elf64_Addr base = 0x400000;
  constexpr std::size_t headers = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr);
  const Elf64_Ehdr file{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                        .e_type = ET_EXEC,
                        .e_machine = machine.number,
                        .e_version = EV_CURRENT,
                        .e_entry = base + headers,
                        .e_phoff = sizeof(Elf64_Ehdr),
                        .e_ehsize = sizeof(Elf64_Ehdr),
                        .e_phentsize = sizeof(Elf64_Phdr),
                        .e_phnum = 1};
  const Elf64_Phdr segment{.p_type = PT_LOAD,
                           .p_flags = PF_R | PF_X,
                           .p_vaddr = base,
                           .p_filesz = headers + machine.code.size(),
                           .p_memsz = headers + machine.code.size(),
                           .p_align = 0x10000};
  return (bytes_of(file) + bytes_of(segment)).append(machine.code);
}

Digest probe_root(const store::Store& store, const std::string& architecture) {
  for (const Machine& machine : machines) {
    if (machine.architecture != architecture) continue;
    store::Tree root;
    root.add("bin/sh", store.put_entry(smallest_program(machine), true));
    prepare_root(root, store);
    return store.put_tree(root);
  }
  throw no_sandbox("sandboxes run on x86_64 and aarch64, not on " + architecture);
}

}  // namespace

void probe(Executor& executor, const store::Store& store, const std::string& architecture) {
  const Digest root = probe_root(store, architecture);
  const TempFolder scratch = store.temp_folder();
  const Command command{.root = store.checkout(root),
                        .root_digest = root,
                        .architecture = architecture,
                        .mounts = {{.source = scratch.path(), .target = "/tmp", .writable = true}},
                        .argv = probe_command,
                        .cwd = "/tmp"};
  std::string output;
  const ProcessResult result = executor.run(
      command, {.output = [&](std::string_view piece) { output += piece; }, .timeout = Seconds(60)});
  if (result.succeeded()) return;
  const bool hung = result.ending == ProcessResult::Ending::timed_out;
  throw start_failure(executor.name(), hung ? "no answer in a minute"
                                            : fmt::format("{} (status {})", trim(output), result.exit_code));
}

}  // namespace ww::sandbox
