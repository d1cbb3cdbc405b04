#pragma once

#include <string>
#include <vector>

#include "cunfft/core/types.h"
#include "cunfft/io/file.h"

namespace cunfft {

/// An array's bytes inside a file.
struct ArrayFile {
  std::string path;
  size_t offset = 0;
  /// NumPy's type string, such as "<f8".
  std::string descr;
  std::vector<int64_t> shape;
  bool fortranOrder = false;
  /// Its name in errors, such as "inputs.nodes".
  std::string field;
};

enum class Values { real, complex };

/// Reads an array of any NumPy number type, byte order and layout as floats or doubles in C order. Thread-safe.
class ArrayReader {
 public:
  explicit ArrayReader(ArrayFile array);

  int64_t size() const { return size_; }
  const std::string& field() const { return array_.field; }
  bool isComplex() const { return kind_ == 'c'; }
  /// Whether a float holds each of its numbers exactly.
  bool fitsFloat() const { return partBytes_ <= (kind_ == 'f' || kind_ == 'c' ? 4U : 2U); }
  /// Such as "inputs.nodes[3, 1]".
  std::string nameOf(int64_t element) const;

  /// Complex values take two reals each; a real array's get a zero imaginary part.
  template <class Real>
  void read(Range elements, Values values, Real* target) const;

 private:
  template <class Part, class Real>
  void convert(Range elements, Values values, Real* target) const;

  ArrayFile array_;
  File file_;
  char kind_ = 0;
  /// Of a real number, or of half a complex one.
  size_t partBytes_ = 0;
  size_t elementBytes_ = 0;
  bool swapped_ = false;
  int64_t size_ = 1;
  const std::byte* data_ = nullptr;
};

}  // namespace cunfft
