# Targets for what the core takes from elsewhere: `highway` and `onnx_proto`.

add_library(highway INTERFACE)
target_include_directories(highway SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(highway INTERFACE HWY_HEADER_ONLY HWY_COMPILE_ONLY_STATIC)

set(protobuf_sources
    any_lite arena arenastring arenaz_sampler extension_set generated_enum_util
    generated_message_tctable_lite generated_message_util implicit_weak_message
    inlined_string_field map message_lite parse_context repeated_field repeated_ptr_field
    wire_format_lite io/coded_stream io/zero_copy_stream io/zero_copy_stream_impl
    io/zero_copy_stream_impl_lite stubs/common stubs/int128 stubs/status stubs/stringpiece
    stubs/stringprintf stubs/structurally_valid stubs/strutil)
list(TRANSFORM protobuf_sources REPLACE ".+" "${PROTOBUF_SOURCE_DIR}/google/protobuf/\\0.cc")
add_library(protobuf_lite STATIC ${protobuf_sources})
target_include_directories(protobuf_lite SYSTEM PUBLIC ${PROTOBUF_SOURCE_DIR})
# Protobuf passes a null pointer to memcpy along with a length of zero.
target_compile_options(protobuf_lite PRIVATE -w -fno-sanitize=nonnull-attribute)
# Its checks name their file, which would put the builder's home folder into the binaries.
target_compile_options(protobuf_lite PUBLIC -fmacro-prefix-map=${PROTOBUF_SOURCE_DIR}/=)

# Included as "onnx/onnx-ml.pb.h" and "onnx/schemas.inc".
set(generated ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated}/onnx)
add_custom_command(
  OUTPUT ${generated}/onnx/onnx-ml.pb.h ${generated}/onnx/onnx-ml.pb.cc
  COMMAND ${PROTOC} -I${ONNX_PACKAGE_DIR}/.. --cpp_out=${generated} onnx/onnx-ml.proto
  DEPENDS ${ONNX_PACKAGE_DIR}/onnx-ml.proto)
add_library(onnx_proto STATIC ${generated}/onnx/onnx-ml.pb.cc)
target_include_directories(onnx_proto SYSTEM PUBLIC ${generated})
target_link_libraries(onnx_proto PUBLIC protobuf_lite)

set(schema_generator ${PROJECT_SOURCE_DIR}/tools/building/generate_schemas.py)
file(GLOB_RECURSE row_sources ${PROJECT_SOURCE_DIR}/core/onnx/import/*.cc)
add_custom_command(
  OUTPUT ${generated}/onnx/schemas.inc
  COMMAND ${ONNX_PYTHON} ${schema_generator} ${generated}/onnx/schemas.inc ${row_sources}
  DEPENDS ${schema_generator} ${PROJECT_SOURCE_DIR}/tools/building/contributed_schemas.py
          ${row_sources})
target_sources(onnx_proto PRIVATE ${generated}/onnx/schemas.inc)
