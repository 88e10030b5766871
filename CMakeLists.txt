cmake_minimum_required(VERSION 4.4)
project(rankfeed VERSION 0.1.0 LANGUAGES C)

set(RANKFEED_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(RANKFEED_FUZZ "Build the fuzzers, which needs Clang" OFF)
option(RANKFEED_TESTS "Build the unit tests" OFF)
option(RANKFEED_BENCH "Build the benchmark's programs" OFF)

set(OLDEST_GNU 16)
set(OLDEST_Clang 22)
if(NOT CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL "${OLDEST_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "Rankfeed needs GCC ${OLDEST_GNU} or Clang ${OLDEST_Clang}, and "
    "${CMAKE_C_COMPILER} is version ${CMAKE_C_COMPILER_VERSION}. "
    "Delete ${CMAKE_BINARY_DIR}, and name another compiler in CC.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
add_compile_definitions(_GNU_SOURCE "RANKFEED_VERSION=\"${PROJECT_VERSION}\"")

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  grpc>=29 gpr libprotobuf-c hiredis libevent_core libevent_extra glib-2.0>=2.72 libxxhash
  openssl>=3)
find_library(NANOPB protobuf-nanopb REQUIRED)
find_path(NANOPB_HEADERS pb_decode.h PATH_SUFFIXES nanopb REQUIRED)

if(RANKFEED_SANITIZE)
  set(SANITIZERS -fsanitize=${RANKFEED_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(${SANITIZERS} -O1)
  add_link_options(${SANITIZERS})
else()
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  add_compile_options(-fstack-protector-strong -fstack-clash-protection
    "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
  add_link_options(-pie -Wl,--as-needed,-z,relro,-z,now,-z,noexecstack)
  # gRPC allocates a great deal for each call, and across threads.
  find_library(MIMALLOC mimalloc REQUIRED)
  add_compile_definitions(RANKFEED_MIMALLOC)
  link_libraries(-Wl,--push-state,--no-as-needed "${MIMALLOC}" -Wl,--pop-state)
endif()

if(RANKFEED_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/generate.cmake)

set(SERVED_PROTOS
  rankfeed/v1/board.proto rankfeed/v1/ranking.proto rankfeed/v1/snapshot.proto
  rankfeed/v1/recent.proto rankfeed/v1/feed.proto rankfeed/internal/v1/source.proto
  google/rpc/status.proto google/rpc/error_details.proto
  grpc/health/v1/health.proto grpc/reflection/v1/reflection.proto)
generate_messages(MESSAGE_SOURCES c pb-c ${SERVED_PROTOS}
  google/protobuf/any.proto google/protobuf/descriptor.proto google/protobuf/duration.proto
  google/protobuf/field_mask.proto google/protobuf/timestamp.proto rankfeed/store/v1/catalog.proto)
generate_messages(MESSAGE_SOURCES nanopb pb rankfeed/store/v1/records.proto)

# Older clients know reflection as v1alpha, which differs only in its name.
file(READ proto/grpc/reflection/v1/reflection.proto REFLECTION)
string(REPLACE "reflection.v1;" "reflection.v1alpha;" REFLECTION "${REFLECTION}")
file(CONFIGURE OUTPUT "${GENERATED}/grpc/reflection/v1alpha/reflection.proto" CONTENT "${REFLECTION}")
run_protoc(OUTPUT "${GENERATED}/descriptors.bin"
  ARGUMENTS --include_imports --include_source_info "-o${GENERATED}/descriptors.bin"
            ${SERVED_PROTOS} grpc/reflection/v1alpha/reflection.proto)
add_library(messages STATIC ${MESSAGE_SOURCES})
target_include_directories(messages SYSTEM PUBLIC "${GENERATED}" "${NANOPB_HEADERS}")
target_link_libraries(messages PUBLIC PkgConfig::LIBRARIES "${NANOPB}")

# From here on the code is our own.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wvla -Wformat=2
  -Wmissing-prototypes)
# Only with the tests, so that a newer compiler's new warning does not stop a user's build.
set(CMAKE_COMPILE_WARNING_AS_ERROR ${RANKFEED_TESTS})

# A static library of the directories' C and Lua files, less any main.c.
function(add_directory_library name)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE c_patterns)
  list(TRANSFORM ARGN APPEND "/*.lua" OUTPUT_VARIABLE lua_patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${c_patterns})
  file(GLOB scripts CONFIGURE_DEPENDS ${lua_patterns})
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  add_redis_scripts(${name} ${scripts})
endfunction()

# The program, and a library of all but its main.c for the unit tests.
function(add_program program directory)
  cmake_path(GET directory FILENAME name)
  cmake_path(GET directory PARENT_PATH parent)
  add_directory_library(${name} "${directory}" "${directory}/*")
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/${parent}")
  target_link_libraries(${name} PUBLIC shared ${ARGN})
  add_executable(${program} "${directory}/main.c")
  target_link_libraries(${program} PRIVATE ${name})
endfunction()

add_directory_library(shared "shared/*")
target_sources(shared PRIVATE "${GENERATED}/descriptors.bin")
target_compile_options(shared PRIVATE "--embed-dir=${GENERATED}")
target_include_directories(shared PUBLIC shared)
target_link_libraries(shared PUBLIC messages m)

# See shared/rpc/queue.c. The C++ function's symbol differs with each release of Abseil.
find_library(ABSEIL_SYNCHRONIZATION absl_synchronization HINTS ${LIBRARIES_LIBRARY_DIRS} REQUIRED)
file(STRINGS "${ABSEIL_SYNCHRONIZATION}" SYMBOL REGEX "SetMutexDeadlockDetectionMode" LIMIT_COUNT 1)
set_source_files_properties(shared/rpc/queue.c PROPERTIES
  COMPILE_DEFINITIONS "DEADLOCK_DETECTION_SYMBOL=\"${SYMBOL}\"")

add_program(rankfeed-ranking services/ranking)
add_program(rankfeed-scheduler services/scheduler)
add_program(rankfeed-feed services/feed)

find_package(ZLIB REQUIRED)
find_library(LIBCSV csv REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.14)
add_program(rankfeed cli ZLIB::ZLIB "${LIBCSV}" PkgConfig::JANSSON)

include(cmake/package.cmake)

if(RANKFEED_FUZZ OR RANKFEED_TESTS)
  include(cmake/fuzz.cmake)
endif()

if(RANKFEED_BENCH)
  add_program(rankfeed-recipe bench/recipe)
  add_program(rankfeed-load bench/load)
endif()

if(RANKFEED_TESTS)
  generate_messages(INTEROP_SOURCES c pb-c grpc/testing/test.proto)
  run_protoc(OUTPUT "${GENERATED}/interop.bin" ARGUMENTS "-o${GENERATED}/interop.bin" grpc/testing/test.proto)
  set_source_files_properties(${INTEROP_SOURCES} PROPERTIES COMPILE_OPTIONS -w)
  add_executable(rankfeed-interop tests/interop/main.c ${INTEROP_SOURCES} "${GENERATED}/interop.bin")
  target_link_libraries(rankfeed-interop PRIVATE shared)

  pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)
  file(GLOB UNIT_TEST_SOURCES CONFIGURE_DEPENDS tests/unit/*.c)
  add_executable(unit-tests ${UNIT_TEST_SOURCES})
  target_link_libraries(unit-tests PRIVATE cli feed scheduler PkgConfig::CUNIT)
endif()
