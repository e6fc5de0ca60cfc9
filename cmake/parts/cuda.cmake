# The CUDA back end needs no CUDA to be built: its kernels are embedded as text, and compiled where they run.
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS
    "${PROJECT_SOURCE_DIR}/src/cuda/kernels/*" "${PROJECT_SOURCE_DIR}/src/math/*.h" "${PROJECT_SOURCE_DIR}/src/math/*.def")
list(FILTER device_headers EXCLUDE REGEX "/simd/(avx|neon)[^/]*$")

foreach(text IN ITEMS definitions symbols names)
    set(${text} "")
endforeach()
foreach(header IN LISTS device_headers)
    file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}/src" "${header}")
    string(MAKE_C_IDENTIFIER "fh_text_${name}" symbol)
    string(REGEX REPLACE "^cuda/kernels/(std[a-z]+\\.h)$" "\\1" name "${name}")
    string(APPEND definitions "EMBED(${symbol}, \"${header}\");\n")
    string(APPEND symbols "${symbol}, ")
    string(APPEND names "\"${name}\", ")
endforeach()
set(embedded "${PROJECT_BINARY_DIR}/generated/cuda_headers.c")
file(CONFIGURE OUTPUT "${embedded}" CONTENT [[
#define EMBED(symbol, path) \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden")))
@definitions@
const char *const fh_cuda_headers[] = {@symbols@0};
const char *const fh_cuda_header_names[] = {@names@0};
]] @ONLY)
set_property(SOURCE "${embedded}" PROPERTY OBJECT_DEPENDS ${device_headers})
set_property(SOURCE "${embedded}" PROPERTY COMPILE_OPTIONS -fno-lto) # the symbols are local to the assembly
target_sources(foothill PRIVATE "${embedded}")
