#pragma once

#include <string>
#include <vector>

#include "cunfft/arrays/array.h"

namespace cunfft {

enum class Values { real, complex };

/// Reads an array of any NumPy number type, byte order and layout as floats or doubles in C order. Thread-safe.
class ArrayReader {
 public:
  explicit ArrayReader(Source array);

  int64_t size() const { return size_; }
  const Source& source() const { return array_; }
  const std::string& field() const { return array_.field; }
  bool isComplex() const { return kind_ == 'c'; }
  /// Whether a float holds each of its numbers exactly.
  bool fitsFloat() const { return partBytes_ <= (kind_ == 'f' || kind_ == 'c' ? 4U : 2U); }
  /// Whether its bytes already are what `read` would give.
  bool isStoredAs(Values values, size_t realBytes) const;
  /// Such as "inputs.nodes[3, 1]".
  std::string nameOf(int64_t element) const;

  /// Throws invalid_input unless it has this many values.
  void expectSize(int64_t size) const;

  /// Waits until the caller has written all of it. `read` does so too.
  void awaitWhole() const { array_.arrival.await(array_.offset + size_ * elementBytes_); }

  /// Complex values take two reals each; a real array's get a zero imaginary part.
  template <class Real>
  void read(Range elements, Values values, Real* target) const;

 private:
  template <class Part, class Real>
  void convert(Range elements, Values values, Real* target) const;

  Source array_;
  std::unique_ptr<Storage> storage_;
  char kind_ = 0;
  /// Of a real number, or of half a complex one.
  size_t partBytes_ = 0;
  size_t elementBytes_ = 0;
  bool swapped_ = false;
  int64_t size_ = 1;
  const std::byte* data_ = nullptr;
};

}  // namespace cunfft
