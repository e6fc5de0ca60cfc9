# A new primitive, formula group or file of operators joins the build by being a file in the right folder.
# In `line`, @name@ is a file's name and @path@ its place under src/, both without the ending.
function(foothill_list output pattern line)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/src/${pattern}")
    set(text "")
    foreach(file IN LISTS files)
        cmake_path(GET file STEM name)
        cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE path)
        string(CONFIGURE "${line}\n" filled @ONLY)
        string(APPEND text "${filled}")
    endforeach()
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/${output}" CONTENT "${text}" @ONLY)
endfunction()

foothill_list(primitives.inc "plan/primitives/*.h" "PRIMITIVE(@name@)")
foothill_list(formulas.inc "math/*/*.def" "#define GROUP \"@path@\"\n#include \"@path@.def\"\n#undef GROUP")
foothill_list(formula_headers.inc "math/*/*.def" "#include \"@path@.h\"")
foothill_list(operators.inc "ops/*/*.def" "#include \"@path@.def\"")
