# Targets MODE-SIMD-POOL, each of which writes build/wasm/MODE/sanderling-SIMD-POOL.{js,wasm}.

file(GLOB binding_sources CONFIGURE_DEPENDS *.cc)
add_library(binding OBJECT ${binding_sources})

# JavaScript makes the memory (js/engine/instance.ts, which repeats its sizes), compiles the module
# and starts the threads' workers, so one glue file serves every host and never looks for a file.
add_link_options(-lembind --no-entry -sMODULARIZE -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0
                 -sIMPORTED_MEMORY -sINITIAL_MEMORY=16MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
                 -sSTACK_SIZE=1MB -sENVIRONMENT=web,worker -Wno-pthreads-mem-growth
                 -sINCOMING_MODULE_JS_API=wasmMemory,instantiateWasm)
set(thread_spawner ${CMAKE_CURRENT_SOURCE_DIR}/spawn_threads.js)
set(threads_options --post-js=${thread_spawner})
set(release_options -O3 --closure=1)
# Emscripten runs wasm-opt from -O2 on.
set(development_options -O1 --profiling-funcs)

foreach(mode release development)
  foreach(simd plain relaxed)
    foreach(pool single threads)
      set(target ${mode}-${simd}-${pool})
      add_executable(${target} $<TARGET_OBJECTS:binding>)
      target_link_libraries(${target} PRIVATE engine kernels_${simd} pool_${pool})
      target_link_options(${target} PRIVATE ${${mode}_options} ${${pool}_options})
      set_target_properties(${target} PROPERTIES
                            LINK_DEPENDS ${thread_spawner}
                            OUTPUT_NAME sanderling-${simd}-${pool}
                            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${mode})
    endforeach()
  endforeach()
endforeach()
