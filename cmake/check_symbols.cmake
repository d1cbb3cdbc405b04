# Fails, and removes ADDON, if loading it would need a missing library, or an undefined symbol other than Node's own.
# The linker's --no-undefined cannot do this, because the Node-API symbols are undefined on purpose.

execute_process(COMMAND ldd -r "${ADDON}" OUTPUT_VARIABLE report ERROR_VARIABLE report RESULT_VARIABLE status)
string(REGEX MATCHALL "undefined symbol: [^\t\n]+|[^\t\n]+ not found" missing "${report}")
list(FILTER missing EXCLUDE REGEX "^undefined symbol: (napi|node_api)_")
if(NOT status EQUAL 0)
  list(APPEND missing "ldd failed (${status}): ${report}")
endif()

if(missing)
  file(REMOVE "${ADDON}")
  list(JOIN missing "\n  " lines)
  message(FATAL_ERROR "${ADDON} would not load. A source file or a library is missing from the link:\n  ${lines}")
endif()
