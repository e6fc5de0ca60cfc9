add_executable(digest digest.c ../examples/examples.c)
target_compile_definitions(digest PRIVATE _GNU_SOURCE)
target_link_libraries(digest PRIVATE foothill m)
