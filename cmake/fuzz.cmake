# libFuzzer's targets. See tests/fuzz.
function(add_fuzzer name)
  add_executable(fuzz-${name} tests/fuzz/fuzz.c ${ARGN})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

foreach(name files inbox snapshot tokens urls)
  add_fuzzer(${name} tests/fuzz/${name}.c)
  target_link_libraries(fuzz-${name} PRIVATE cli feed)
endforeach()

foreach(name ranking scheduler feed)
  add_fuzzer(${name} tests/fuzz/requests.c services/${name}/main.c)
  target_compile_definitions(fuzz-${name} PRIVATE main=serve)
  target_compile_options(fuzz-${name} PRIVATE -Wno-missing-prototypes)
  target_link_options(fuzz-${name} PRIVATE -Wl,--wrap=page_token_read)
  target_link_libraries(fuzz-${name} PRIVATE ${name})
endforeach()
