find_package(benchmark REQUIRED)

add_executable(headrace_benchmark benchmark.cc)
target_link_libraries(headrace_benchmark PRIVATE headrace benchmark::benchmark)
