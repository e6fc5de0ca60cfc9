add_executable(test_quota test_quota.c "${PROJECT_SOURCE_DIR}/src/cpu/device/quota.c"
    "${PROJECT_SOURCE_DIR}/src/cpu/device/cgroup.c")
target_link_libraries(test_quota PRIVATE foothill_internal cmocka)
add_test(NAME quota COMMAND test_quota WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
