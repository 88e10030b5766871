# Code that the build generates: protobuf messages, and Redis scripts as headers.
find_program(PROTOC protoc REQUIRED)
find_path(PROTOBUF_PROTOS google/protobuf/timestamp.proto REQUIRED)

set(GENERATED "${CMAKE_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${GENERATED}")
file(GLOB_RECURSE OWN_PROTO_FILES CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/*")
set(PROTOC_COMMAND "${PROTOC}" -I. "-I${GENERATED}" "-I${PROTOBUF_PROTOS}")

function(run_protoc)
  cmake_parse_arguments(ARG "" "" "OUTPUT;ARGUMENTS" ${ARGN})
  add_custom_command(OUTPUT ${ARG_OUTPUT} COMMAND ${PROTOC_COMMAND} ${ARG_ARGUMENTS}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/proto" DEPENDS ${OWN_PROTO_FILES} VERBATIM)
endfunction()

# Appends the generated sources to the list named `sources`.
function(generate_messages sources generator suffix)
  list(TRANSFORM ARGN REPLACE "(.*)\\.proto$" "${GENERATED}/\\1.${suffix}.c" OUTPUT_VARIABLE code)
  list(TRANSFORM code REPLACE "c$" "h" OUTPUT_VARIABLE headers)
  run_protoc(OUTPUT ${code} ${headers} ARGUMENTS "--${generator}_out=${GENERATED}" ${ARGN})
  list(APPEND ${sources} ${code})
  return(PROPAGATE ${sources})
endfunction()

# Lets the target's sources `#include "FILE.h"` for each FILE. See redis_script.cmake.
function(add_redis_scripts target)
  set(directory "${CMAKE_BINARY_DIR}/scripts/${target}")
  set(script "${PROJECT_SOURCE_DIR}/cmake/redis_script.cmake")
  foreach(input IN LISTS ARGN)
    cmake_path(GET input FILENAME name)
    add_custom_command(OUTPUT "${directory}/${name}.h"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${directory}/${name}.h"
              "-DROOT=${PROJECT_SOURCE_DIR}" -P "${script}"
      DEPENDS "${input}" "${script}" DEPFILE "${directory}/${name}.h.d" VERBATIM)
    target_sources(${target} PRIVATE "${directory}/${name}.h")
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE "${directory}")
endfunction()
