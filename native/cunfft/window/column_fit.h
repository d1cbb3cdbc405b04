#pragma once

#include <cmath>
#include <numeric>
#include <vector>

namespace cunfft {

/// Linear least squares on a few columns, in extended precision: a wide window's fit is too ill-conditioned for double.
/// It is Gram–Schmidt with every projection done twice, which keeps the basis orthogonal to rounding.
class ColumnFit {
 public:
  using Wide = long double;
  using Vector = std::vector<Wide>;

  static Wide dot(const Vector& left, const Vector& right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), Wide{0});
  }

  void addColumn(Vector column) {
    Vector parts = removeSpan(column);
    const Wide length = std::sqrt(dot(column, column));
    for (Wide& value : column) value /= length;
    parts.push_back(length);
    basis_.push_back(std::move(column));
    triangle_.push_back(std::move(parts));
  }

  /// Leaves in `target` what the columns cannot reproduce, and returns its parts along the basis.
  Vector removeSpan(Vector& target) const {
    Vector parts(basis_.size());
    for (int round = 0; round < 2; ++round) {
      for (size_t index = 0; index < basis_.size(); ++index) {
        const Wide part = dot(basis_[index], target);
        for (size_t row = 0; row < target.size(); ++row) target[row] -= part * basis_[index][row];
        parts[index] += part;
      }
    }
    return parts;
  }

  /// The columns' weights that come closest to `target`.
  Vector solve(Vector target) const {
    Vector weights = removeSpan(target);
    for (size_t column = weights.size(); column-- > 0;) {
      weights[column] /= triangle_[column][column];
      for (size_t row = 0; row < column; ++row) weights[row] -= triangle_[column][row] * weights[column];
    }
    return weights;
  }

 private:
  std::vector<Vector> basis_;
  std::vector<Vector> triangle_;
};

}  // namespace cunfft
