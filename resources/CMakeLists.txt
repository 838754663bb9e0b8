pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
find_library(FARMHASH_LIBRARY farmhash REQUIRED)

headrace_folder(resources LIBRARIES
  absl::status absl::statusor absl::strings absl::inlined_vector absl::flat_hash_map
  PkgConfig::xxhash ${FARMHASH_LIBRARY} Threads::Threads)
