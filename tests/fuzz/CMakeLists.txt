# The fuzz targets. With FOOTHILL_FUZZ libFuzzer drives them; otherwise seeded.c does, as tests of the build that
# has AddressSanitizer.
option(FOOTHILL_FUZZ "Link the fuzz targets with Clang's libFuzzer" OFF)

add_library(fuzz_support OBJECT fuzz.c)
target_compile_definitions(fuzz_support PUBLIC _GNU_SOURCE)
target_link_libraries(fuzz_support PUBLIC foothill Threads::Threads m)
if(FOOTHILL_FUZZ)
    # The kernels give no coverage: they have few branches, and would run several times slower.
    target_compile_options(foothill PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
    target_link_options(fuzz_support PUBLIC -fsanitize=fuzzer)
else()
    target_sources(fuzz_support PRIVATE seeded.c)
    target_compile_options(fuzz_support PUBLIC -O0)
endif()

add_executable(fuzz_operators operators.c distort.c guess.c sketch.c ../examples/examples.c)
add_executable(fuzz_runtime runtime.c)
target_link_libraries(fuzz_operators PRIVATE fuzz_support)
target_link_libraries(fuzz_runtime PRIVATE fuzz_support)

if(NOT FOOTHILL_SANITIZE MATCHES address)
    set_target_properties(fuzz_support fuzz_operators fuzz_runtime PROPERTIES EXCLUDE_FROM_ALL ON)
elseif(NOT FOOTHILL_FUZZ)
    add_test(NAME fuzz_operators COMMAND fuzz_operators 12000 24)
    add_test(NAME fuzz_operators_checked COMMAND fuzz_operators 3000 24 100000)
    add_test(NAME fuzz_runtime COMMAND fuzz_runtime 3000 400)
    add_test(NAME fuzz_runtime_checked COMMAND fuzz_runtime 600 400 100000)
    set(environment FOOTHILL_THREADS=2 ASAN_OPTIONS=handle_abort=1)
    set_tests_properties(fuzz_operators fuzz_runtime PROPERTIES
        TIMEOUT 300 ENVIRONMENT "${environment};FOOTHILL_CHECK=0")
    set_tests_properties(fuzz_operators_checked fuzz_runtime_checked PROPERTIES
        TIMEOUT 300 ENVIRONMENT "${environment};FOOTHILL_CHECK=1")
endif()
