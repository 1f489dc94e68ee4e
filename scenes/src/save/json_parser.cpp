#include "scenes/src/save/json_parser.hpp"

#include <iterator>
#include <utility>
#include <vector>

#include "scenes/src/save/save_error.hpp"

namespace fermata::detail::save {

namespace {

/// Three times what the format needs.
constexpr std::size_t max_nesting_depth = 32;

void reject_syntax(std::size_t byte_number, std::size_t text_size) {
  require(text_size > 0, "it is empty");
  require(byte_number <= text_size, "it is cut short, after {} bytes", text_size);
  require(false, "it is corrupt: not valid JSON at byte {}", byte_number);
}

/// Replaces `Json::parse`, which has no depth limit, and takes quadratic time with a callback or
/// with many keys in one object.
class DocumentBuilder final : public nlohmann::json_sax<Json> {
 public:
  explicit DocumentBuilder(std::size_t text_size) : text_size_(text_size) {}

  Json take_document() { return std::move(values_.front()); }

  bool null() override { return add_value(nullptr); }
  bool boolean(bool value) override { return add_value(value); }
  bool number_integer(std::int64_t value) override { return add_value(value); }
  bool number_unsigned(std::uint64_t value) override { return add_value(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add_value(value); }
  bool string(std::string& value) override { return add_value(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool key(std::string& name) override {
    keys_.push_back(std::move(name));
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return begin_container(); }
  bool start_array(std::size_t /*size*/) override { return begin_container(); }

  bool end_object() override {
    const std::size_t member_count = values_.size() - container_starts_.back();
    const std::size_t first_key_index = keys_.size() - member_count;
    Json::object_t members;
    members.reserve(member_count);
    for (std::size_t index = 0; index < member_count; ++index) {
      members.emplace_back(std::move(keys_[first_key_index + index]),
                           std::move(values_[container_starts_.back() + index]));
    }
    keys_.resize(first_key_index);
    return end_container(std::move(members));
  }

  bool end_array() override {
    const auto first = values_.begin() + static_cast<std::ptrdiff_t>(container_starts_.back());
    return end_container(
        Json::array_t(std::move_iterator{first}, std::move_iterator{values_.end()}));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    reject_syntax(position, text_size_);
    return false;
  }

 private:
  bool add_value(Json value) {
    values_.push_back(std::move(value));
    return true;
  }

  bool begin_container() {
    require(container_starts_.size() < max_nesting_depth,
            "it is nested too deeply: more than {} levels", max_nesting_depth);
    container_starts_.push_back(values_.size());
    return true;
  }

  bool end_container(Json container) {
    values_.resize(container_starts_.back());
    container_starts_.pop_back();
    return add_value(std::move(container));
  }

  std::size_t text_size_;
  /// The keys and values of the open containers, outermost first.
  std::vector<std::string> keys_;
  std::vector<Json> values_;
  /// For each open container, the index of its first value.
  std::vector<std::size_t> container_starts_;
};

}  // namespace

Json parse_json(std::string_view text) {
  // nlohmann-json would take a zero byte for the end of the text.
  const std::string_view before_zero = text.substr(0, text.find('\0'));
  DocumentBuilder builder{text.size()};
  Json::sax_parse(before_zero.begin(), before_zero.end(), &builder);
  if (before_zero.size() < text.size()) {
    reject_syntax(before_zero.size() + 1, text.size());
  }
  return builder.take_document();
}

}  // namespace fermata::detail::save
