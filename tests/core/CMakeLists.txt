find_package(Catch2 3 REQUIRED)

file(GLOB_RECURSE sources *.cc)
if(SANDERLING_TESTS)
  list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
  list(APPEND sources ${SANDERLING_TESTS})
endif()

add_executable(core_tests ${sources})
set_target_properties(core_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_include_directories(core_tests PRIVATE .)
target_compile_options(core_tests PRIVATE --include=${preludes}/catch2.h)
target_link_libraries(core_tests PRIVATE engine kernels_plain pool_threads onnx_proto
                                         Catch2::Catch2WithMain)
