# Builds one addon in one build folder: build/cpu/nfft_cpu.node or build/cuda/nfft_cuda.node. See docs/install.md.
cmake_minimum_required(VERSION 3.22)
project(nfft LANGUAGES CXX)

set(NFFT_BACKEND cpu CACHE STRING "The addon to build: cpu or cuda")
if(NOT NFFT_BACKEND MATCHES "^(cpu|cuda)$")
  message(FATAL_ERROR "NFFT_BACKEND must be cpu or cuda, not '${NFFT_BACKEND}'.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(NFFT_CCACHE ccache)
if(NFFT_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${NFFT_CCACHE}")
  set(CMAKE_CUDA_COMPILER_LAUNCHER "${NFFT_CCACHE}")
endif()

include(cmake/options.cmake)
include(cmake/addon.cmake)
include(cmake/${NFFT_BACKEND}.cmake)

configure_file(cmake/build_options.h.in generated/build_options.h @ONLY)
