// Preloaded into test processes. Closing an array that was open for reading and writing fails, as it does on NFS when
// the server could not store what was written. Only the engine opens arrays in that way.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string_view>

extern "C" int close(int descriptor) {
  char link[32];
  char path[4096];
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  const ssize_t length = readlink(link, path, sizeof path);
  const bool isOutput = length > 0 && std::string_view(path, length).ends_with(".npy") &&
                        (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR;
  const auto status = static_cast<int>(syscall(SYS_close, descriptor));
  if (!isOutput) return status;
  errno = EDQUOT;
  return -1;
}
