#pragma once

#include "io/refuse.hpp"

#include <cstddef>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace fewdim::program {

/// A NumPy array of float32 or float64, mapped into memory. The file is known to hold all that its header promises.
class NpyArray {
 public:
  explicit NpyArray(const std::string& path);

  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool fortran_order() const { return fortran_order_; }
  [[nodiscard]] std::variant<const double*, const float*> data() const { return data_; }

 private:
  std::shared_ptr<void> mapping_;
  std::vector<Index> shape_;
  Index size_ = 0;
  bool fortran_order_ = false;
  std::variant<const double*, const float*> data_;
};

}  // namespace fewdim::program
