add_subdirectory(cli)
if(HEADRACE_TESTS)
  add_subdirectory(benchmark)
endif()
