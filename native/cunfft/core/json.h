#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace cunfft {

struct Json;
using List = std::vector<Json>;
using Record = std::vector<std::pair<std::string, Json>>;

/// What JSON can hold. Reports are made of these, so that the binding need know nothing of any operation.
struct Json {
  Json(bool flag) : held(flag) {}
  Json(double number) : held(number) {}
  Json(int64_t number) : held(static_cast<double>(number)) {}
  Json(int number) : held(static_cast<double>(number)) {}
  Json(const char* text) : held(std::string(text)) {}
  Json(std::string text) : held(std::move(text)) {}
  Json(List list) : held(std::move(list)) {}
  Json(Record record) : held(std::move(record)) {}

  template <class Items>
  static Json listOf(const Items& items) {
    return List(items.begin(), items.end());
  }

  std::variant<bool, double, std::string, List, Record> held;
};

}  // namespace cunfft
