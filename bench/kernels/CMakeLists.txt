# Targets kernel-bench-SIMD, each of which writes build/wasm/bench/kernels/kernel-bench-SIMD.js.
foreach(simd plain relaxed)
  add_executable(kernel-bench-${simd} EXCLUDE_FROM_ALL kernel_bench.cc)
  target_compile_options(kernel-bench-${simd} PRIVATE -O3)
  target_link_libraries(kernel-bench-${simd} PRIVATE kernels_${simd} pool_single)
  target_link_options(kernel-bench-${simd} PRIVATE -O2 --profiling-funcs -sSINGLE_FILE
                                                   -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB
                                                   -sMODULARIZE -sEXPORT_NAME=runKernelBench)
endforeach()
