#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace cunfft {

/// An open file that several threads may read or write at once. Errors name `field`, never the path.
class File {
 public:
  enum class Access { read, write };

  File(const std::string& path, Access access, std::string field);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& field() const { return field_; }
  size_t size() const;
  void read(void* target, size_t bytes, size_t offset) const;
  void write(const void* source, size_t bytes, size_t offset) const;
  /// Sets disk space aside up to `end`, after which threads can write large pieces side by side.
  void reserve(size_t end);
  /// Throws if what was written did not arrive, which a network file system may report no sooner.
  void close();
  /// Maps the whole file for reading, until it is closed.
  const std::byte* map();

 private:
  [[noreturn]] void fail(const char* action) const;

  bool writeMapped(const void* source, size_t bytes, size_t offset) const;

  std::string field_;
  int descriptor_;
  void* mapping_ = nullptr;
  size_t mappedBytes_ = 0;
};

}  // namespace cunfft
