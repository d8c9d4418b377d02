# Configured by tools/building/cmake_trees.py, which installs the dependencies and passes their paths.
#
# An object is compiled once and linked into every variant of the engine, except for the kernels
# (plain or relaxed SIMD) and the thread pool (single or threads).
cmake_minimum_required(VERSION 4.0)
project(sanderling LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A multiply and an add fuse only where a kernel asks, so that the compiler cannot change results.
add_compile_options(-ffp-contract=off -fno-math-errno)
if(EMSCRIPTEN)
  # With atomics and bulk memory, one object links into shared and unshared memory alike.
  add_compile_options(-Oz -DNDEBUG -msimd128 -matomics -mbulk-memory -fwasm-exceptions
                      -Wno-version-check)
  add_link_options(-fwasm-exceptions -Wno-version-check)
  set(kernel_optimization -O3)
else()
  set(SANDERLING_SANITIZERS address,undefined CACHE STRING "")
  set(sanitizers -fsanitize=${SANDERLING_SANITIZERS} -fno-sanitize-recover=all)
  add_compile_options(-O0 -gline-tables-only -fdebug-compilation-dir=. ${sanitizers})
  add_link_options(-fuse-ld=lld -pthread ${sanitizers})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
    # The least with which Highway uses 128-bit vectors, as it does in wasm.
    add_compile_options(-msse4.2 -maes -mpclmul)
  endif()
  set(kernel_optimization -O1)
endif()

include(cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers
                    -Wno-missing-designated-field-initializers -Wno-sign-compare
                    -Wno-unused-parameter)
include_directories(core)

# Library headers that every file gets precompiled, by tools/compiler_launcher.py.
set(preludes ${PROJECT_SOURCE_DIR}/cmake/preludes)
add_compile_options(--include=${preludes}/standard.h)

file(GLOB_RECURSE foundation_sources core/base/*.cc core/tensor/*.cc)
file(GLOB_RECURSE kernel_sources core/kernels/*.cc)
file(GLOB_RECURSE onnx_sources core/onnx/*.cc)
file(GLOB_RECURSE engine_sources core/*.cc)
set(thread_pool_source ${PROJECT_SOURCE_DIR}/core/base/thread_pool.cc)
list(REMOVE_ITEM engine_sources ${foundation_sources} ${kernel_sources} ${onnx_sources})
list(REMOVE_ITEM foundation_sources ${thread_pool_source})

# A program links one kernels_* and one pool_* library, and `engine` if it needs more than kernels.
add_library(foundation STATIC ${foundation_sources})

foreach(simd plain relaxed)
  add_library(kernels_${simd} STATIC EXCLUDE_FROM_ALL ${kernel_sources})
  target_compile_options(kernels_${simd} PRIVATE ${kernel_optimization}
                                                 --include=${preludes}/highway.h)
  target_link_libraries(kernels_${simd} PUBLIC foundation highway)
endforeach()

add_library(pool_single STATIC ${thread_pool_source})
add_library(pool_threads STATIC ${thread_pool_source})
target_link_libraries(pool_single PUBLIC foundation)
target_link_libraries(pool_threads PUBLIC foundation)
target_compile_definitions(pool_threads PRIVATE SANDERLING_THREADS)
target_compile_options(pool_threads PRIVATE -pthread)
target_link_options(pool_threads INTERFACE -pthread)

add_library(onnx_import STATIC ${onnx_sources})
target_link_libraries(onnx_import PRIVATE onnx_proto)

add_library(engine STATIC ${engine_sources})
target_link_libraries(engine PUBLIC onnx_import foundation)

if(EMSCRIPTEN)
  target_compile_options(kernels_relaxed PUBLIC -mrelaxed-simd)
  add_subdirectory(wasm)
  add_subdirectory(bench/kernels)
else()
  add_subdirectory(tests/core)
  add_subdirectory(tests/threads)
endif()
# What guides libFuzzer. Tracing comparisons is dear, and of no use to a mutator of structure.
set(coverage_counters -fsanitize-coverage=inline-8bit-counters,pc-table)
add_subdirectory(tests/fuzz)

# For long runs of the fuzzers. Kernels stay as they are: counters would slow their loops tenfold.
if(SANDERLING_COVERAGE)
  foreach(library foundation protobuf_lite onnx_proto onnx_import engine fuzz_support)
    target_compile_options(${library} PRIVATE -O1)
  endforeach()
  foreach(library onnx_import engine)
    target_compile_options(${library} PRIVATE ${coverage_counters})
  endforeach()
endif()
