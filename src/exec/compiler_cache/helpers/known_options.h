// Takes a gcc command apart, and tells whether the compiler cache knows all that it does.
//
// An option is known if it makes gcc read no file but the headers that -MD lists, write none but the object,
// and ask nothing of the machine. So -B, -specs, -fplugin, -fprofile-use, -march=native and @FILE are not.

static const char known_options[] =
    "-O* -g -g0 -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3 -gdwarf -gdwarf-* -gz -gstrict-dwarf -std=* -ansi "
    "-pedantic -pedantic-errors -w -pipe -pthread -nostdinc -nostdinc++ -D* -U* --param=* -xc -xc++ "
    "-Wa,--noexecstack -Wa,-mrelax-relocations=* "
    "-fno-fat-lto-objects " MARKS_OPTION
    " "
    // Only a link heeds these.
    "-Wl,* -L* -l* -s -shared -rdynamic -pie -no-pie -static-libgcc -static-libstdc++ ";

// What may follow -f or -fno-.
static const char known_features[] =
    "PIC pic PIE pie plt common lto lto=* lto-partition=* use-linker-plugin use-ld=* visibility=* "
    "visibility-inlines-hidden semantic-interposition exceptions non-call-exceptions rtti permissive "
    "threadsafe-statics sized-deallocation aligned-new coroutines concepts char8_t operator-names "
    "elide-constructors lifetime-dse lifetime-dse=* template-* constexpr-* abi-version=* gnu89-inline "
    "gnu-unique gnu-keywords ms-extensions signed-char unsigned-char short-enums builtin builtin-* "
    "freestanding "
    "openmp openmp-simd wrapv trapv strict-* delete-null-pointer-checks stack-protector* "
    "stack-clash-protection "
    "stack-check cf-protection* omit-frame-pointer unwind-tables asynchronous-unwind-tables "
    "function-sections "
    "data-sections merge-constants merge-all-constants ident tls-model=* fast-math math-errno trapping-math "
    "rounding-math signaling-nans signed-zeros finite-math-only unsafe-math-optimizations associative-math "
    "reciprocal-math cx-limited-range float-store excess-precision=* fp-contract=* tree-* vect-cost-model=* "
    "unroll-loops unroll-all-loops peel-loops prefetch-loop-arrays inline inline-* align-* ipa-* gcse "
    "crossjumping schedule-insns* optimize-sibling-calls expensive-optimizations devirtualize* var-tracking* "
    "trivial-auto-var-init=* zero-call-used-regs=* debug-prefix-map=* file-prefix-map=* macro-prefix-map=* "
    "diagnostics-color* diagnostics-show-* message-length=* max-errors=* track-macro-expansion* ";

// Each of these variables affects gcc in a way that no argument shows.
static const char unknown_variables[] =
    "GCC_* COMPILER_PATH=* DEPENDENCIES_OUTPUT=* SUNPRO_DEPENDENCIES=* COLLECT_* LD_PRELOAD=* LD_AUDIT=* ";

// The key holds the headers that were found in these, so that Pythons with different folders can share a
// file.
static const char header_folders[] = "-I* -isystem* -iquote* -idirafter* ";

static const char options_with_a_value[] =
    "-o -x -D -U -I -L -isystem -iquote -idirafter -include -imacros --param -MF -MT -MQ ";

enum { most_words = 1 << 15 };

static struct {
  char* words[most_words + 16];  // without -c, -o, and the options that ask for a dependency file
  int count;
  char* keyed[most_words];  // those that go into the key
  int keyed_count;
  char* source;
  char* object;
  char* dependency_option;  // -MD or -MMD
  char* dependency_file;
  int names_target;  // of the rule in that file
  int is_for_lto;
} compilation;

static int is_source(const char* word) {
  return *word != '-' && *word != '@' &&
         (ends_with(word, ".c") || ends_with(word, ".cc") || ends_with(word, ".cpp") ||
          ends_with(word, ".cxx") || ends_with(word, ".c++") || ends_with(word, ".C"));
}

static int is_known_option(const char* word) {
  if (is_listed(word, known_options)) return 1;
  if (starts_with(word, "-f")) return is_listed(word + (starts_with(word, "-fno-") ? 5 : 2), known_features);
  if (starts_with(word, "-m")) return !contains(word, "native");
  if (is_listed(word, "-Wp,-D* -Wp,-U* ")) return !contains(word + 4, ",");
  return starts_with(word, "-W") && !contains(word, ",");
}

static int has_known_variables(void) {
  for (char** each = environment; *each != 0; ++each) {
    if (is_listed(*each, unknown_variables) && !starts_with(*each, "GCC_COLORS=")) return 0;
  }
  return 1;
}

// `value` is the next word, if the option takes that.
static int take_option(char* word, char* value) {
  if (starts_with(word, "-o")) {
    compilation.object = value != 0 ? value : word + 2;
    return !is_listed(compilation.object, "-* /dev/* /proc/* ");
  }
  if (starts_with(word, "-MF")) {
    compilation.dependency_file = value != 0 ? value : word + 3;
    return !equals(compilation.dependency_file, "-");
  }
  if (is_listed(word, "-MD -MMD ")) {
    const int is_first = compilation.dependency_option == 0;
    compilation.dependency_option = word;
    return is_first;
  }
  compilation.words[compilation.count++] = word;
  if (value != 0) compilation.words[compilation.count++] = value;
  compilation.names_target |= is_listed(word, "-MT* -MQ* ");
  if (is_listed(word, header_folders) || is_listed(word, "-MT* -MQ* -MP ")) return 1;

  compilation.keyed[compilation.keyed_count++] = word;
  if (value != 0) compilation.keyed[compilation.keyed_count++] = value;
  if (is_listed(word, "-flto -flto=* -fno-lto ")) compilation.is_for_lto = !equals(word, "-fno-lto");
  if (is_source(word) && compilation.source == 0) {
    compilation.source = word;
    return 1;
  }
  if (equals(word, "-x")) return is_listed(value, "c c++ ");
  return value != 0 || is_known_option(word);
}

// Fills in `compilation`. Is false unless the command makes one object of one C or C++ file, by known
// options.
static int read_command(char** words) {
  int compiles = 0;
  compilation.words[compilation.count++] = *words;
  for (char** word = words + 1; *word != 0; ++word) {
    if (word - words > most_words - 2) return 0;
    if (equals(*word, "-c")) {
      compiles = 1;
    } else if (is_listed(*word, options_with_a_value)) {
      if (word[1] == 0 || word[1][0] == '@' || !take_option(word[0], word[1])) return 0;
      ++word;
    } else if (!take_option(*word, 0)) {
      return 0;
    }
  }
  if (compilation.dependency_option == 0 && (compilation.dependency_file != 0 || compilation.names_target))
    return 0;
  if (compilation.dependency_option != 0 && compilation.object == 0) return 0;
  return compiles && compilation.source != 0;
}
