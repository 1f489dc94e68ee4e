#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <fermata/ids.hpp>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace fermata::detail {

/// The voices subject to one cue limit, as a treap ordered by priority and then by age. Updates are
/// O(log n); `find_oldest_voice` is at worst O(log n) per distinct priority.
class VoiceLimitTree {
 public:
  struct Key {
    int priority = 0;
    /// Unique within a list. Older voices have lower values.
    std::uint64_t sequence = 0;

    friend auto operator<=>(const Key&, const Key&) = default;
  };
  /// A voice without a rank does not count toward the limit.
  struct Rank {
    float level = 0.0F;
    /// Silent voices and audible voices are counted and searched separately.
    bool is_silent = false;
  };

  void add_voice(Key key, VoiceId voice, std::optional<Rank> rank);
  void set_rank(Key key, std::optional<Rank> rank);
  void remove_voice(Key key);

  std::size_t get_size() const { return size_; }
  std::size_t get_ranked_count(bool is_silent) const { return ranked_counts_[is_silent ? 1 : 0]; }
  /// Requires a ranked voice that matches `is_silent`.
  float get_min_level(bool is_silent) const { return nodes_[root_].min_levels[is_silent ? 1 : 0]; }
  /// Returns the oldest voice that matches `bound.is_silent` and exceeds neither `bound.level` nor
  /// `max_priority`, or a null id.
  VoiceId find_oldest_voice(int max_priority, const Rank& bound) const;
  void append_voices(std::vector<VoiceId>& voices) const { append_subtree(root_, voices); }

 private:
  /// Index into `nodes_`, whose element 0 is the empty tree.
  using Index = std::uint32_t;
  /// Element 0 is for audible voices and element 1 for silent voices. Infinite if there is none.
  using Levels = std::array<float, 2>;
  static constexpr float no_level = std::numeric_limits<float>::infinity();
  static constexpr std::uint64_t no_sequence = std::numeric_limits<std::uint64_t>::max();

  struct Node {
    Key key{.sequence = no_sequence};
    VoiceId voice{};
    Levels levels{no_level, no_level};
    /// Minima over the node's subtree.
    Levels min_levels{no_level, no_level};
    std::uint64_t min_sequence = no_sequence;
    /// In a free node, the index of the next free node.
    Index left = 0;
    Index right = 0;
  };

  void assign_rank(Node& node, std::optional<Rank> rank);
  Index update_minima(Index index);
  /// Returns the subtree of keys less than `key`, and the subtree of the remaining keys.
  std::pair<Index, Index> split_tree(Index subtree, Key key);
  Index merge_trees(Index left, Index right);
  void set_rank_in_subtree(Index subtree, Key key, std::optional<Rank> rank);
  Index remove_from_subtree(Index subtree, Key key);
  /// Returns the older of `oldest` and the oldest matching node in `subtree`.
  Index find_oldest_in_subtree(Index subtree, int max_priority, const Rank& bound,
                               Index oldest) const;
  void append_subtree(Index subtree, std::vector<VoiceId>& voices) const;

  std::vector<Node> nodes_;
  Index root_ = 0;
  Index free_list_head_ = 0;
  std::size_t size_ = 0;
  std::array<std::size_t, 2> ranked_counts_{};
};

}  // namespace fermata::detail
