#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <glm/mat3x3.hpp>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "scenes/src/save/json_parser.hpp"
#include "scenes/src/save/schema.hpp"
#include "scenes/src/snapshot/quote_text.hpp"

namespace fermata::detail::save {

// Converts the types of schema.hpp with nlohmann-json's conversions. Those truncate numbers and
// ignore unknown keys without an error, so each is preceded by a check. These are not `to_json`
// overloads, which could clash with a game's own for the public types.

template <typename T, template <typename...> typename Template>
inline constexpr bool is_specialization = false;
template <template <typename...> typename Template, typename... Args>
inline constexpr bool is_specialization<Template<Args...>, Template> = true;

template <typename T>
concept VectorOrMatrix = std::same_as<T, glm::vec3> || std::same_as<T, glm::mat3>;

template <typename T>
Json convert_to_json(const T& value);

template <typename T>
bool is_default_value(const T& value, const T& default_value) {
  if constexpr (is_specialization<T, std::optional>) {
    return !value;
  } else if constexpr (is_specialization<T, std::vector>) {
    return value.empty();
  } else if constexpr (std::equality_comparable<T>) {
    return value == default_value;
  } else {
    return convert_to_json(value) == convert_to_json(default_value);
  }
}

template <typename T>
Json convert_to_json(const T& value) {
  if constexpr (std::integral<T>) {
    return value;
  } else if constexpr (std::floating_point<T>) {
    if (std::abs(value) < T{1e15F} && value == std::trunc(value)) {
      return static_cast<std::int64_t>(value);
    }
    // Goes through the shortest decimal, since 0.1F as a double would be written with 17 digits.
    std::array<char, 32> digits{};
    char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    return Json::parse(digits.data(), end);
  } else if constexpr (std::is_enum_v<T>) {
    // A game can cast any number to an enum. One that has no name is written as the first.
    const auto index = static_cast<std::size_t>(value);
    return enum_names<T>.at(index < enum_names<T>.size() ? index : 0);
  } else if constexpr (std::same_as<T, std::string>) {
    try {
      // `dump` rejects text that is not UTF-8.
      std::ignore = Json(value).dump();
      return value;
    } catch (const Json::type_error&) {
      return std::vector<unsigned char>(value.begin(), value.end());
    }
  } else if constexpr (VectorOrMatrix<T>) {
    return Json::array(
        {convert_to_json(value[0]), convert_to_json(value[1]), convert_to_json(value[2])});
  } else if constexpr (is_specialization<T, std::optional>) {
    return value ? convert_to_json(*value) : Json();
  } else if constexpr (is_specialization<T, std::vector>) {
    Json::array_t elements;
    elements.reserve(value.size());
    for (const auto& element : value) {
      elements.push_back(convert_to_json(element));
    }
    return elements;
  } else {
    static const T defaults{};
    // `Json::object_t` would copy its values when it grows.
    std::vector<std::pair<std::string, Json>> members;
    members.reserve(8);
    Schema<T>::visit_fields([&](std::string_view key, auto member, const FieldRule& rule = {}) {
      if (rule.is_required || !is_default_value(value.*member, defaults.*member)) {
        members.emplace_back(key, convert_to_json(value.*member));
      }
    });
    return Json::object_t(std::move_iterator{members.begin()}, std::move_iterator{members.end()});
  }
}

template <typename T>
void convert_number_from_json(const Json& json, T& value, const ValueRange& range) {
  if constexpr (std::integral<T>) {
    require(json.is_number_unsigned()
                ? std::in_range<T>(json.get<std::uint64_t>())
                : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>()),
            "must be an integer in range");
    json.get_to(value);
  } else {
    // The shortest decimal of the largest float is slightly above it.
    constexpr auto max_value = static_cast<double>(std::numeric_limits<T>::max());
    require(json.is_number() && std::abs(json.get<double>()) / max_value < 1 + 1e-7,
            "must be a number in range");
    value = static_cast<T>(std::clamp(json.get<double>(), -max_value, max_value));
  }
  if (!fit_to_range(value, range)) {
    throw SaveError{format_range_error(value, range)};
  }
}

/// Throws `SaveError` unless `json` has the type of `value`, and a value or length within `range`.
template <typename T>
void convert_from_json(const Json& json, T& value, const ValueRange& range = {});

/// Adds `key`, a member name or an array index, to the path of an error.
template <typename T, typename Key>
void convert_child_from_json(const Json& json, Key key, T& value, const ValueRange& range = {}) {
  try {
    convert_from_json(json, value, range);
  } catch (SaveError& error) {
    error.path.insert(0, std::integral<Key> ? std::format("[{}]", key) : std::format(".{}", key));
    throw;
  }
}

template <typename T>
void convert_record_from_json(const Json& json, T& record) {
  require(json.is_object(), "must be an object");
  const auto& members = json.get_ref<const Json::object_t&>();
  // At most one iteration more than the field count, since an unknown or duplicate key throws.
  for (auto next = members.begin(); next != members.end(); ++next) {
    const std::string& name = next->first;
    bool is_known = false;
    Schema<T>::visit_fields([&](std::string_view key, auto member, const FieldRule& rule = {}) {
      if (key == name) {
        is_known = true;
        convert_child_from_json(next->second, key, record.*member, rule.range);
      }
    });
    if (!is_known) {
      throw SaveError{"has an unknown key, " + quote_text(name)};
    }
    require(members.find(name) == next, "has {} twice", name);
  }
  Schema<T>::visit_fields([&](std::string_view key, auto /*member*/, const FieldRule& rule = {}) {
    require(!rule.is_required || json.contains(key), "has no {}", key);
  });
  if constexpr (requires { Schema<T>::validate_record(record); }) {
    Schema<T>::validate_record(record);
  }
}

template <typename T>
void convert_from_json(const Json& json, T& value, const ValueRange& range) {
  if constexpr (std::same_as<T, bool>) {
    require(json.is_boolean(), "must be true or false");
    json.get_to(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    convert_number_from_json(json, value, range);
  } else if constexpr (std::is_enum_v<T>) {
    const auto name = std::ranges::find(enum_names<T>,
                                        json.is_string() ? json.get<std::string>() : std::string{});
    require(name != enum_names<T>.end(), "must be the name of a known value");
    value = static_cast<T>(name - enum_names<T>.begin());
  } else if constexpr (std::same_as<T, std::string>) {
    require(json.is_string() || json.is_array(), "must be a string");
    if (json.is_string()) {
      json.get_to(value);
    } else {
      std::vector<unsigned char> bytes;
      convert_from_json(json, bytes);
      value.assign(bytes.begin(), bytes.end());
    }
  } else if constexpr (VectorOrMatrix<T>) {
    require(json.is_array() && json.size() == 3, "must be an array of 3 elements");
    for (int index = 0; index < 3; ++index) {
      convert_child_from_json(json[static_cast<std::size_t>(index)], index, value[index]);
    }
  } else if constexpr (is_specialization<T, std::optional>) {
    convert_from_json(json, value.emplace(), range);
  } else if constexpr (is_specialization<T, std::vector>) {
    require(json.is_array(), "must be an array");
    if (std::size_t size = json.size(); !fit_to_range(size, range)) {
      throw SaveError{"has a length that " + format_range_error(size, range)};
    }
    for (std::size_t index = 0; index < json.size(); ++index) {
      convert_child_from_json(json[index], index, value.emplace_back());
    }
  } else {
    convert_record_from_json(json, value);
  }
}

}  // namespace fermata::detail::save
