add_executable(text_batches text_batches.cc)
target_link_libraries(text_batches PRIVATE headrace::headrace)
