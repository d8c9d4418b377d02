# ThreadSanitizer excludes the other sanitizers, so this program has a copy of the pool to itself.
add_executable(thread_pool_races EXCLUDE_FROM_ALL thread_pool_races.cc ${thread_pool_source}
               ${PROJECT_SOURCE_DIR}/core/base/time_slice.cc)
target_compile_definitions(thread_pool_races PRIVATE SANDERLING_THREADS)
target_compile_options(thread_pool_races PRIVATE -fno-sanitize=all -fsanitize=thread)
target_link_options(thread_pool_races PRIVATE -fno-sanitize=all -fsanitize=thread)
