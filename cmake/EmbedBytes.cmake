# A script: writes ${binary}.cpp, in which ${space}::${function}() returns the bytes of ${binary}.
file(READ ${binary} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
file(WRITE ${binary}.cpp "#include <string_view>\nusing namespace std::literals;\n"
  "namespace ${space} { std::string_view ${function}() { return \"${bytes}\"sv; } }\n")
