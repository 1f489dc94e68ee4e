#include "engine/src/content/banks/value_reader.hpp"

#include <cmath>
#include <format>
#include <limits>

namespace fermata::detail {
namespace {

template <typename T>
T require_value_type(std::optional<T> converted_value, BankValue value,
                     std::string_view expected_type) {
  if (!converted_value) {
    value.throw_error(format_type_error(expected_type, *value.node));
  }
  return *std::move(converted_value);
}

template <typename Integer>
Integer read_bounded_integer(BankValue value, Integer max_value) {
  const auto number = read_value_as<double>(value);
  if (number != std::trunc(number)) {
    value.throw_error(std::format("must be an integer, not {}", number));
  }
  if (number < -static_cast<double>(max_value) - 1 || number > static_cast<double>(max_value)) {
    value.throw_error(
        std::format("must be from {} to {}, not {}", -max_value - 1, max_value, number));
  }
  return static_cast<Integer>(number);
}

}  // namespace

void BankValue::throw_error(std::string message, ErrorCode code) const {
  throw BankParseError{node, {code, std::move(message)}};
}

const toml::table& BankValue::get_table() const {
  const toml::table* table = node->as_table();
  if (table == nullptr) {
    throw_error(format_type_error("a table", *node));
  }
  return *table;
}

std::optional<BankValue> BankValue::find_key(std::string_view key) const {
  const toml::node* child_node = get_table().get(key);
  return child_node != nullptr ? std::optional{BankValue{child_node}} : std::nullopt;
}

std::vector<BankValue> BankValue::get_elements() const {
  const toml::array* array = node->as_array();
  if (array == nullptr) {
    return {*this};
  }
  std::vector<BankValue> elements;
  elements.reserve(array->size());
  for (const toml::node& element : *array) {
    elements.push_back({&element});
  }
  return elements;
}

std::vector<BankValue> BankValue::get_elements(std::size_t expected_count,
                                               std::string_view expected_syntax) const {
  std::vector<BankValue> elements = get_elements();
  if (elements.size() != expected_count) {
    throw_error(std::format("must be a list of {} numbers: {}", expected_count, expected_syntax));
  }
  return elements;
}

void read_value(BankValue value, bool& output) {
  output = require_value_type(value.node->value_exact<bool>(), value, "true or false");
}

void read_value(BankValue value, double& output) {
  output = require_value_type(get_numeric_value(*value.node), value, "a number");
}

void read_value(BankValue value, float& output) {
  const auto number = read_value_as<double>(value);
  if (std::isfinite(number) && std::abs(number) > std::numeric_limits<float>::max()) {
    value.throw_error(std::format("{} is outside the range of a 32-bit float", number));
  }
  output = static_cast<float>(number);
}

void read_value(BankValue value, std::int64_t& output) {
  constexpr auto max_exact_integer = (std::int64_t{1} << std::numeric_limits<double>::digits) - 1;
  output = read_bounded_integer(value, max_exact_integer);
}

void read_value(BankValue value, int& output) {
  output = read_bounded_integer(value, std::numeric_limits<int>::max());
}

void read_value(BankValue value, std::string& output) {
  output = require_value_type(value.node->value_exact<std::string>(), value, "a string");
}

void read_value(BankValue value, Seconds& output) {
  output =
      Seconds{require_value_type(get_numeric_value(*value.node), value, "a number of seconds")};
}

void read_value(BankValue value, Range& output) {
  const auto bounds = value.get_elements(2, "[low, high]");
  output = {read_value_as<float>(bounds[0]), read_value_as<float>(bounds[1])};
}

void read_value(BankValue value, LoopRegion& output) {
  const auto bounds = value.get_elements(2, "[start, end]");
  output = {read_value_as<std::int64_t>(bounds[0]), read_value_as<std::int64_t>(bounds[1])};
}

void read_value(BankValue value, glm::vec3& output) {
  const auto components = value.get_elements(3, "[x, y, z]");
  output = {read_value_as<float>(components[0]), read_value_as<float>(components[1]),
            read_value_as<float>(components[2])};
}

}  // namespace fermata::detail
