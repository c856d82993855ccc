// The message formats of compilers, linkers, build systems, installers and test runners.
#include <re2/re2.h>

#include "core/engine/events.h"
#include "reporting/diagnose/rules.h"

namespace ww::diagnose {
namespace {

Rule cause(const char* kind, int rank, const char* pattern) {
  return {.kind = kind, .rank = rank, .pattern = pattern};
}

Rule marker(Role role, const std::string& pattern) {
  return {.role = role, .kind = "unknown", .rank = rank::wrapper, .pattern = pattern};
}

}  // namespace

const Rules built_in_rules{
    // The stages of a build.
    marker(Role::captured, R"(^-+ Captured \w+ \w+ -+$|^=+ warnings summary =+$)"),
    marker(Role::succeeded, R"(^=+ test session starts =+$|^Successfully (built|installed) )"),
    marker(Role::succeeded, R"(^-- Configuring done|^config\.status: creating |^Build targets in project)"),
    marker(Role::succeeded, R"(^(?i:warning): .*(could not be compiled|building extension .* failed))"),
    marker(Role::section, R"(^_+ .* _+$|^=+ .* =+$)"),
    marker(Role::moved_on, R"(^building '.*' (extension|library)$|^running [a-z_]+$|^checking .*\.\.\. )"),
    marker(Role::moved_on, R"(^-- (Performing Test|Looking for|Detecting|Check for) |^Collecting \S)"),

    // What is never a cause, after two warnings that are.
    // pip's last try says why it will then find no version.
    cause("network", rank::missing + 6, R"(^WARNING: Retrying \(Retry\(total=0,)"),
    // Meson then fails for want of the subproject.
    cause("network", rank::compiler + 1, R"(is the internet available\?)"),
    marker(Role::harmless, R"(^(\S+ )?(?i:warning|note|notice|info|debug|hint|remark)(\[\w+\])?:)"),
    marker(Role::harmless, R"(^\S+: \w*Warning: |^npm WARN|^W: |\(ignored\)$)"),
    marker(Role::harmless, "^" + RE2::QuoteMeta(std::string(engine::own_line_mark))),
    marker(Role::harmless, R"(^(ERROR: )?(?i:usage): )"),
    // The files with which build systems try out a compiler.
    marker(Role::harmless, R"(^\S*(\b_?conf(ig)?test|/CMakeScratch/|/CMakeTmp/|^/tmp/tmp\w+/)\S*\.c\w*:\d+)"),
    marker(Role::harmless, R"(^configure: error: in \W| skipped -- |^Caused by:$)"),
    // A shell's trace, quoted source, and CMake's status lines.
    marker(Role::harmless, R"(^\++ |^\d* *\||^> |^-- |^(raise|except|assert|return) )"),
    marker(Role::harmless,
           R"(^[\w.]+\([^)].*\)$|^\w+ = |^(with|def|if) .*:$|^ImportError: Failed to import test)"),
    marker(Role::harmless, R"(::\S+ (PASSED|XFAIL|XPASS|SKIPPED)|^(PASSED|XFAIL|XPASS|SKIPPED) )"),
    marker(Role::harmless, R"( \.\.\. (ok|skipped.*|expected failure)$)"),

    // Test runners.
    cause("test", rank::specific + 2, R"(^ERROR: \S+ \(unittest\.loader\.|^ERROR \S+\.py( - |$))"),
    cause("test", rank::decisive, R"(^(FAILED|ERROR) \S+::\S|^(FAIL|ERROR): \w+ \([\w.]+\))"),
    cause("test", rank::decisive, R"(^test \S+ \.\.\. FAILED$|^\d+ - \S+ \(Failed\)$)"),
    cause("test", rank::decisive, R"(^(\S+:\d+|unknown file): Failure$)"),
    cause("test", rank::specific + 4, R"(^E +(assert |AssertionError\b))"),
    cause("test", rank::specific + 1, R"(^AssertionError\b|^FAIL: |::\S+ FAILED|^FAILED \(\w+=\d)"),
    cause("test", rank::specific, R"(^no tests ran |^ERROR: file or directory not found|^NO TESTS RAN)"),

    // Exhaustion and crashes.
    cause("disk", rank::exhausted, R"((^|[:\]] |\()((?i:no space left on device)|Disk quota exceeded))"),
    cause("oom", rank::exhausted, R"(Killed signal terminated program|internal compiler error: Killed)"),
    cause("oom", rank::exhausted, R"(terminated with signal 9\b|unable to execute command: Killed)"),
    cause("oom", rank::exhausted, R"(\(signal: 9, SIGKILL|^Killed$|: line \d+: +\d+ Killed|\] Killed$)"),
    cause("oom", rank::exhausted, R"((^|: )((?i:out of memory)|(virtual )?memory exhausted))"),
    cause("oom", rank::exhausted, R"([:\]] Cannot allocate memory|^memory allocation of \d+ bytes failed)"),
    cause("oom", rank::exhausted, R"(^(E +)?[\w.]*MemoryError\b|instance of 'std::bad_alloc')"),
    cause("crash", rank::decisive + 6, R"(terminate called |: Assertion .* failed\.$|ERROR: \w+Sanitizer)"),
    cause("crash", rank::decisive + 6, R"(^(double free or corruption|free\(\): |\*\*\* stack smashing))"),
    cause("crash", rank::decisive + 5, R"(internal compiler error|Fatal Python error: )"),
    cause("crash", rank::decisive + 5, R"(^PLEASE submit a bug report|frontend command failed due to sig)"),
    cause("crash", rank::decisive + 5,
          R"(terminated with signal (4|6|7|11)\b|\(signal: \d+, SIG(SEGV|ABRT))"),
    cause("crash", rank::compiler + 10,
          R"((^|\d |\] )(Segmentation fault|Illegal instruction|Bus error|Aborted|Floating point exception))"
          R"(($|  | +\(core dumped\)))"),

    // Build systems.
    {.role = Role::heading, .kind = "configure", .rank = rank::compiler, .pattern = R"(^CMake Error.*:$)"},
    cause("configure", rank::compiler, R"(^CMake Error|^configure: error: |^configure\.ac:\d+: error: )"),
    cause("configure", rank::compiler, R"(meson(\.build|\.options|_options\.txt):\d+:\d+: ERROR: )"),
    cause("configure", rank::missing, R"(^ERROR: .*(no such (package|target)|error loading package))"),
    // Before the next rule, which would take it for a fault of the build files.
    cause("network", rank::missing + 5, R"(^Error in download\w*: .*Error downloading \[)"),
    cause("configure", rank::missing,
          R"(^error: the configured Python interpreter|^error: package .* cannot be built)"),
    cause("configure", rank::missing, R"(^Error in \w+: |^ERROR: \S+:\d+:\d+: (syntax error|name '))"),
    cause("configure", rank::missing, R"(\*\*\* (No rule to make target|No targets specified|missing sep))"),
    cause("configure", rank::missing, R"(^ninja: error: |^error: failed to (parse manifest|select a vers))"),
    cause("configure", rank::specific, R"(^Package '?\S+ (was not found in the pkg-config|.*not found$))"),
    cause("configure", rank::specific, R"(^(ValueError: )?(invalid pyproject\.toml|configuration error: ))"),
    cause("configure", rank::specific, R"(^error: package directory '.*' does not exist)"),

    // Compilers and linkers.
    marker(Role::wrapper, R"(^collect2: error: ld returned|error: linker command failed)"),
    {.role = Role::consequence,
     .kind = "compile",
     .rank = rank::compiler - 1,
     .pattern =
         R"(^\S*(cc|cc1|cc1plus|[cg]\+\+|clang|ld)\S*: (fatal )?(error: |cannot find )[^-:]\S*: No such file)"},
    cause("missing-header", rank::compiler, R"(:\d+: fatal error: \S+: No such file or directory)"),
    cause("missing-header", rank::compiler, R"(:\d+: (fatal )?error: '[^']+' file not found)"),
    cause("link", rank::compiler, R"(undefined reference to |multiple definition of |recompile with -fPIC)"),
    cause("link", rank::compiler, R"(\b(ld(\.\w+)?|lld|mold): (error|fatal|cannot|unrecognized|unknown))"),
    cause("link", rank::compiler,
          R"(error adding symbols: |file format not recognized($|;)|truncated to fit)"),
    cause("link", rank::compiler - 2, R"(: undefined symbol: |cannot open shared object file)"),
    cause("link", rank::compiler - 2, R"(version .\w+_[\d.]+' not found|does not define module export)"),
    cause("link", rank::specific, R"(^error: linking with .* failed)"),
    cause("link", rank::specific, R"(^\S*\bld(\.\w+)?:.*\b(error|not found|cannot|failed)\b)"),
    cause("compile", rank::compiler, R"(^\S.*:\d+(:\d+)?: (fatal error|error|Error|Fatal Error): )"),
    cause("compile", rank::compiler, R"(^\S+\.(pyx|pxd|pxi):\d+:\d+: |^error\[E\d+\]: )"),
    cause("compile", rank::compiler - 1,
          R"(^\S*(cc|cc1|cc1plus|[cg]\+\+|clang|clang\+\+|gfortran)(-\d+)?: (fatal )?error: )"),
    cause("compile", rank::compiler,
          R"(^error: (expected|cannot find \w+ `|unexpected|mismatched|this file))"),
    cause("compile", rank::missing, R"(^(E +)?(Syntax|Indentation|Tab)Error: )"),

    // Missing modules and commands.
    cause("policy", rank::compiler, R"(cannot repair .* ABI because|Cannot repair wheel, because )"),
    cause("policy", rank::compiler,
          R"(is not a supported wheel on this platform|\.whl\W* is not compatible with)"),
    cause("missing-module", rank::missing + 5, R"(No module named |^(E +)?ImportError: |Cannot import ')"),
    cause("missing-module", rank::missing + 2, R"(Could not find a version that satisfies the requirement)"),
    cause("missing-module", rank::missing + 1, R"(No matching distribution found|ResolutionImpossible)"),
    cause("missing-module", rank::missing + 2, R"(^error: no matching package |^Can't locate \S+ in @INC)"),
    cause("missing-module", rank::missing + 2, R"(^ERROR: Cannot install .* conflicting dependencies)"),
    cause("missing-command", rank::missing, R"(: (?i:command not found)$|: \d+: (exec: )?\S+: not found$)"),
    cause("missing-command", rank::missing,
          R"(failed to (find tool \S+|execute command): No such file|failed to find tool )"),
    cause("missing-module", rank::missing,
          R"(nothing provides |^No match for argument|^E: Unable to locate package)"),
    cause("link", rank::specific,
          R"(Error: .*(?i:(could not|cannot|unable to) (find|load) (the )?(shared )?librar))"),
    cause("missing-command", rank::missing, R"(: bad interpreter|: cannot execute: required file not found)"),
    cause("missing-command", rank::missing, R"(^(\S*make(\[\d+\])?|\S*env): \S+: No such file or directory)"),
    cause("missing-command", rank::missing,
          R"(^error: (command '.*' failed: No such file|linker .* not found))"),
    cause("missing-command", rank::missing, R"(^error: can't find Rust compiler|^Can't exec ")"),
    cause("missing-command", rank::specific, R"(: line \d+: \S*(\./|bin/)\S+: No such file or directory$)"),

    // The network.
    cause(
        "network", rank::missing + 4,
        R"((?i)(could not|couldn't|unable to) resolve (host|proxy)|temporary failure (in name res|resolving))"
        R"(|name or service not known|unknown host: |network is unreachable|no route to host)"),
    cause("network", rank::missing + 4,
          R"([:\]] Connection (refused|timed out|reset by peer)|Failed to connect to |^curl: \(\d+\) )"
          R"(|certificate verify failed|SSL certificate problem|Read timed out)"),
    cause(
        "network", rank::missing + 3,
        R"(HTTP [Ee]rror [45]\d\d|ERROR [45]\d\d: |HTTPError: [45]\d\d|returned error: [45]\d\d)"
        R"(|Could not retrieve mirrorlist|Cannot find a valid baseurl|Error downloading \[|^E: Failed to fetch)"),

    // Tools that give up, and the last resorts.
    marker(Role::wrapper, R"(make(\[\d+\])?: \*\*\* |^ninja: build stopped|^error: command .* failed)"),
    marker(Role::wrapper, R"(^error: could not compile |^FAILED: Build did NOT)"),
    marker(Role::wrapper,
           R"(CalledProcessError: |CompileError: |^error: Command .* returned|returned non-zero exit status)"
           R"(|^ERROR Backend subprocess exited)"),
    marker(Role::wrapper, R"(^(#\d+ )?ERROR: (failed to (solve|build): |process ".*" did not complete))"),
    // These come before what they sum up.
    cause("unknown", rank::wrapper,
          R"(^error: failed to run custom build command|^(error: )?Failed to (prepare|build|download and))"
          R"(|^ERROR: Command failed|^process didn't exit successfully|^Process completed with)"),
    cause("unknown", rank::wrapper, R"(^error: (subprocess-exited-with-error|metadata-generation-failed))"),
    cause("unknown", rank::wrapper, R"(^ERROR: Failed (building|to build) |^FAILED: )"),
    cause("test", rank::specific + 4, R"(^E {3,}\S)"),
    cause("unknown", rank::exception, R"(^[\w.]+(Error|Exception)(: |$)|^(\w+\.)+[A-Z]\w+: |panicked at )"),
    cause("unknown", rank::vague, R"((^|: )(?i:error|fatal|fatal error)[: ]|: line \d+: )"),
    cause("unknown", rank::vague, R"(: (No such file or directory|Permission denied|Read-only file system))"),
    cause(
        "unknown", rank::hunch,
        R"((?i)\b(missing|not found|can ?not|could ?n[o']t|can't|unable to|failed to|must be|is required)\b)"),
};

}  // namespace ww::diagnose
