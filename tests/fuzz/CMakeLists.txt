add_library(fuzz_support STATIC EXCLUDE_FROM_ALL exercise.cc mock_gpu.cc mutate.cc
                                                 mutate_data.cc)
target_link_libraries(fuzz_support PUBLIC engine kernels_plain pool_single onnx_proto)

add_executable(fuzz_replay EXCLUDE_FROM_ALL replay.cc)
target_link_libraries(fuzz_replay PRIVATE fuzz_support)

if(EMSCRIPTEN)
  target_link_options(fuzz_replay PRIVATE -O1 -g2 -sNODERAWFS -sALLOW_MEMORY_GROWTH
                                          -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB -sEXIT_RUNTIME)
  set_target_properties(fuzz_replay PROPERTIES SUFFIX .cjs)
else()
  foreach(target stream_fuzzer model_fuzzer shader_fuzzer)
    add_executable(${target} EXCLUDE_FROM_ALL ${target}.cc)
    target_link_libraries(${target} PRIVATE fuzz_support)
    # The linker takes the standard library's inline functions from these files, for all callers.
    target_compile_options(${target} PRIVATE -O1 ${coverage_counters})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  endforeach()
  target_sources(model_fuzzer PRIVATE custom_mutator.cc)
  target_sources(shader_fuzzer PRIVATE custom_mutator.cc)
endif()
