# The CPU back end: FFTW and Highway, from the project's own .deps/env or from the system.

nfft_glob(cpu_sources "*_cpu.cpp")
target_sources(addon PRIVATE ${cpu_sources})
set_source_files_properties(${cpu_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

# Reading the standard headers anew for each small file is a third of the build. ccache passes over files that use
# precompiled ones, and saves more.
if(NOT NFFT_CCACHE)
  set(
    common_headers
    algorithm
    array
    atomic
    chrono
    cmath
    functional
    map
    memory
    mutex
    optional
    sstream
    thread
    vector
  )
  list(TRANSFORM common_headers REPLACE ".+" "<\\0>")
  target_precompile_headers(addon PRIVATE ${common_headers})
endif()

list(PREPEND CMAKE_PREFIX_PATH "${PROJECT_SOURCE_DIR}/.deps/env")

function(nfft_use_library name header)
  find_path(NFFT_${name}_INCLUDE_DIR ${header})
  find_library(NFFT_${name}_LIBRARY ${name})
  if(NOT NFFT_${name}_INCLUDE_DIR OR NOT NFFT_${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} or its header ${header} was not found. `npm run build` installs them.")
  endif()
  target_include_directories(addon SYSTEM PRIVATE "${NFFT_${name}_INCLUDE_DIR}")
  nfft_link_shared("${NFFT_${name}_LIBRARY}")
endfunction()

nfft_use_library(fftw3 fftw3.h)
nfft_use_library(fftw3f fftw3.h)
nfft_use_library(hwy hwy/highway.h)
