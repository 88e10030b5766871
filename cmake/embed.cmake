# Script mode: writes a header that holds the file INPUT.
#
# A .lua file becomes a `struct redis_script`, with each `--#include "path"` line replaced by that
# file. Anything else becomes an array of bytes, followed by a NUL.
get_filename_component(file_name "${INPUT}" NAME)
string(MAKE_C_IDENTIFIER "${file_name}" name)

if(INPUT MATCHES "\\.lua$")
  file(READ "${INPUT}" text)
  while(text MATCHES "--#include \"([^\"]+)\"\n")
    set(directive "${CMAKE_MATCH_0}")
    file(READ "${ROOT}/${CMAKE_MATCH_1}" included)
    string(REPLACE "${directive}" "${included}" text "${text}")
  endwhile()
  string(HEX "${text}" hex)
else()
  file(READ "${INPUT}" hex HEX)
endif()
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")

if(INPUT MATCHES "\\.lua$")
  string(SHA1 sha1 "${text}")
  set(writes true)
  if(text MATCHES "^#!lua flags=[^\n]*no-writes")
    set(writes false)
  endif()
  file(WRITE "${OUTPUT}"
    "static const struct redis_script ${name} = {\"${escaped}\", \"${sha1}\", ${writes}};\n")
else()
  file(WRITE "${OUTPUT}" "static const char ${name}[] = \"${escaped}\";\n")
endif()
