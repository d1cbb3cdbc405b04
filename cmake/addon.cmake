# What the two addons share: the target `addon`, its common sources, Node-API and the check of its link.

set(native "${PROJECT_SOURCE_DIR}/native")

# A file's suffix says where it belongs: _cpu, _cuda, _portable (both, and device code under CUDA) or none (both).
function(nfft_glob result pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${native}/cunfft/${pattern}" "${native}/binding/${pattern}")
  set(${result} ${files} PARENT_SCOPE)
endfunction()

nfft_glob(shared_sources "*.cpp")
list(FILTER shared_sources EXCLUDE REGEX "_(cpu|cuda|portable|table)\\.cpp$")
nfft_glob(portable_sources "*_portable.cpp")

# cmake-js passes the headers' folders. A bare cmake asks it for them.
if(NOT CMAKE_JS_INC)
  execute_process(
    COMMAND node node_modules/cmake-js/bin/cmake-js print-cmakejs-include --log-level error
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    OUTPUT_VARIABLE CMAKE_JS_INC
    OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY
  )
endif()

find_package(Threads REQUIRED)

add_library(addon MODULE ${shared_sources} ${portable_sources})
target_include_directories(addon PRIVATE "${native}" "${PROJECT_BINARY_DIR}/generated")
target_include_directories(addon SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(addon PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_DISABLE_DEPRECATED)
target_link_libraries(addon PRIVATE Threads::Threads)

# Compensated sums and products are exact only if the compiler rounds each operation as written.
# The vector types whose ABI GCC warns of never cross the addon's boundary.
set(host_flags -ffp-contract=off -fno-math-errno -Wall -Wno-psabi)
target_compile_options(addon PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-std=c++20;${host_flags}>")

# A file with the suffix _table is a program. What it prints becomes a file that the addon includes, with the suffix .inc.
nfft_glob(table_sources "*_table.cpp")
foreach(source IN LISTS table_sources)
  cmake_path(GET source STEM name)
  set(table "${PROJECT_BINARY_DIR}/generated/${name}.inc")
  add_executable(${name} "${source}")
  target_include_directories(${name} PRIVATE "${native}")
  target_compile_options(${name} PRIVATE -std=c++20 ${host_flags})
  add_custom_command(OUTPUT "${table}" COMMAND ${name} > "${table}" DEPENDS ${name} VERBATIM)
  target_sources(addon PRIVATE "${table}")
endforeach()

# Both addons can sit in one process and define the same names, so each keeps its own to itself.
target_link_options(addon PRIVATE "LINKER:--exclude-libs,ALL" "LINKER:--as-needed" "LINKER:--enable-new-dtags")
set_target_properties(
  addon
  PROPERTIES
    OUTPUT_NAME nfft_${NFFT_BACKEND}
    PREFIX ""
    SUFFIX .node
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
    CXX_VISIBILITY_PRESET hidden
    CUDA_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    BUILD_WITH_INSTALL_RPATH ON
)

# Links a shared library and lets the loader find it. One inside the project is found relative to the addon, so that
# the project's folder can move.
function(nfft_link_shared library)
  target_link_libraries(addon PRIVATE "${library}")
  cmake_path(GET library PARENT_PATH folder)
  cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${folder}" NORMALIZE inside_project)
  if(inside_project)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_BINARY_DIR}")
    set_property(TARGET addon APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${folder}")
  elseif(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set_property(TARGET addon APPEND PROPERTY INSTALL_RPATH "${folder}")
  endif()
endfunction()

add_custom_command(
  TARGET addon
  POST_BUILD
  COMMAND "${CMAKE_COMMAND}" "-DADDON=$<TARGET_FILE:addon>" -P "${CMAKE_CURRENT_LIST_DIR}/check_symbols.cmake"
  VERBATIM
)
