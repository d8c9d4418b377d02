add_library(fuzz_support STATIC EXCLUDE_FROM_ALL exercise.cc mutate.cc mutate_data.cc)
target_link_libraries(fuzz_support PUBLIC engine kernels_plain pool_single onnx_proto)

add_executable(fuzz_replay EXCLUDE_FROM_ALL replay.cc)
target_link_libraries(fuzz_replay PRIVATE fuzz_support)

if(EMSCRIPTEN)
  target_link_options(fuzz_replay PRIVATE -O1 -g2 -sNODERAWFS -sALLOW_MEMORY_GROWTH
                                          -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB -sEXIT_RUNTIME)
  set_target_properties(fuzz_replay PROPERTIES SUFFIX .cjs)
else()
  foreach(target stream_fuzzer model_fuzzer)
    add_executable(${target} EXCLUDE_FROM_ALL ${target}.cc)
    target_link_libraries(${target} PRIVATE fuzz_support)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
