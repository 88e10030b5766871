# Script mode: writes a header that holds the Lua file INPUT as a `struct redis_script`, with each
# `--#include "path"` line replaced by that file, and each `from_c('path', 'NAME')` by the number
# that this header gives that constant.
cmake_path(GET INPUT FILENAME file_name)
string(MAKE_C_IDENTIFIER "${file_name}" name)

string(REPLACE " " "\\ " ROOT_IN_RULE "${ROOT}")
string(REPLACE " " "\\ " OUTPUT_IN_RULE "${OUTPUT}")

file(READ "${INPUT}" text)
while(text MATCHES "--#include \"([^\"]+)\"\n")
  set(directive "${CMAKE_MATCH_0}")
  file(READ "${ROOT}/${CMAKE_MATCH_1}" included)
  string(APPEND sources " ${ROOT_IN_RULE}/${CMAKE_MATCH_1}")
  string(REPLACE "${directive}" "${included}" text "${text}")
endwhile()

while(text MATCHES "from_c\\('([^']+)', '([A-Z_]+)'\\)")
  set(call "${CMAKE_MATCH_0}")
  file(READ "${ROOT}/${CMAKE_MATCH_1}" header)
  string(APPEND sources " ${ROOT_IN_RULE}/${CMAKE_MATCH_1}")
  if(NOT header MATCHES " ${CMAKE_MATCH_2} = (-?[0-9']+)(,| })")
    message(FATAL_ERROR "${INPUT}: ${call} names no plain number")
  endif()
  string(REPLACE "'" "" number "${CMAKE_MATCH_1}")
  string(REPLACE "${call}" "${number}" text "${text}")
endwhile()

string(HEX "${text}" hex)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
string(SHA1 sha1 "${text}")
set(writes true)
if(text MATCHES "^#!lua flags=[^\n]*no-writes")
  set(writes false)
endif()
file(WRITE "${OUTPUT}"
  "static const struct redis_script ${name} = {\"${escaped}\", \"${sha1}\", ${writes}};\n")
file(WRITE "${OUTPUT}.d" "${OUTPUT_IN_RULE}:${sources}\n")
