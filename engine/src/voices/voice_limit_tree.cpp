#include "engine/src/voices/voice_limit_tree.hpp"

#include <algorithm>

#include "engine/src/base/random.hpp"

namespace fermata::detail {

namespace {

std::uint64_t compute_treap_priority(VoiceLimitTree::Key key) {
  return Random{key.sequence}.next_uint64();
}

}  // namespace

void VoiceLimitTree::add_voice(Key key, VoiceId voice, std::optional<Rank> rank) {
  if (free_list_head_ == 0) {
    nodes_.resize(std::max<std::size_t>(nodes_.size(), 1) + 1);
    free_list_head_ = static_cast<Index>(nodes_.size() - 1);
  }
  const Index index = std::exchange(free_list_head_, nodes_[free_list_head_].left);
  nodes_[index] = {.key = key, .voice = voice};
  assign_rank(nodes_[index], rank);
  const auto [lower, higher] = split_tree(root_, key);
  root_ = merge_trees(merge_trees(lower, update_minima(index)), higher);
  ++size_;
}

void VoiceLimitTree::set_rank(Key key, std::optional<Rank> rank) {
  set_rank_in_subtree(root_, key, rank);
}

void VoiceLimitTree::remove_voice(Key key) {
  root_ = remove_from_subtree(root_, key);
  --size_;
}

VoiceId VoiceLimitTree::find_oldest_voice(int max_priority, const Rank& bound) const {
  return root_ == 0 ? VoiceId{}
                    : nodes_[find_oldest_in_subtree(root_, max_priority, bound, 0)].voice;
}

void VoiceLimitTree::assign_rank(Node& node, std::optional<Rank> rank) {
  for (std::size_t category = 0; category < node.levels.size(); ++category) {
    ranked_counts_[category] -= node.levels[category] < no_level ? 1U : 0U;
    node.levels[category] = rank && rank->is_silent == (category == 1) ? rank->level : no_level;
    ranked_counts_[category] += node.levels[category] < no_level ? 1U : 0U;
  }
}

VoiceLimitTree::Index VoiceLimitTree::update_minima(Index index) {
  Node& node = nodes_[index];
  const Node& left = nodes_[node.left];
  const Node& right = nodes_[node.right];
  for (std::size_t category = 0; category < node.levels.size(); ++category) {
    node.min_levels[category] =
        std::min({node.levels[category], left.min_levels[category], right.min_levels[category]});
  }
  node.min_sequence = std::min({node.key.sequence, left.min_sequence, right.min_sequence});
  return index;
}

// NOLINTBEGIN(misc-no-recursion): the depth of a treap is logarithmic.
std::pair<VoiceLimitTree::Index, VoiceLimitTree::Index> VoiceLimitTree::split_tree(Index subtree,
                                                                                   Key key) {
  if (subtree == 0) {
    return {0, 0};
  }
  Node& node = nodes_[subtree];
  if (node.key < key) {
    const auto [lower, higher] = split_tree(node.right, key);
    node.right = lower;
    return {update_minima(subtree), higher};
  }
  const auto [lower, higher] = split_tree(node.left, key);
  node.left = higher;
  return {lower, update_minima(subtree)};
}

VoiceLimitTree::Index VoiceLimitTree::merge_trees(Index left, Index right) {
  if (left == 0 || right == 0) {
    return std::max(left, right);
  }
  if (compute_treap_priority(nodes_[left].key) > compute_treap_priority(nodes_[right].key)) {
    nodes_[left].right = merge_trees(nodes_[left].right, right);
    return update_minima(left);
  }
  nodes_[right].left = merge_trees(left, nodes_[right].left);
  return update_minima(right);
}

void VoiceLimitTree::set_rank_in_subtree(Index subtree, Key key, std::optional<Rank> rank) {
  Node& node = nodes_[subtree];
  if (node.key == key) {
    assign_rank(node, rank);
  } else {
    set_rank_in_subtree(key < node.key ? node.left : node.right, key, rank);
  }
  update_minima(subtree);
}

VoiceLimitTree::Index VoiceLimitTree::remove_from_subtree(Index subtree, Key key) {
  Node& node = nodes_[subtree];
  if (node.key == key) {
    assign_rank(node, std::nullopt);
    const Index merged = merge_trees(node.left, node.right);
    node.left = std::exchange(free_list_head_, subtree);
    return merged;
  }
  Index& child = key < node.key ? node.left : node.right;
  child = remove_from_subtree(child, key);
  return update_minima(subtree);
}

VoiceLimitTree::Index VoiceLimitTree::find_oldest_in_subtree(Index subtree, int max_priority,
                                                             const Rank& bound,
                                                             Index oldest) const {
  const Node& node = nodes_[subtree];
  const std::size_t category = bound.is_silent ? 1 : 0;
  if (node.min_sequence >= nodes_[oldest].key.sequence || node.min_levels[category] > bound.level) {
    return oldest;
  }
  if (node.key.priority > max_priority) {
    return find_oldest_in_subtree(node.left, max_priority, bound, oldest);
  }
  if (node.levels[category] <= bound.level && node.key.sequence < nodes_[oldest].key.sequence) {
    oldest = subtree;
  }
  // Searches the subtree with the older voice first, since its result usually prunes the other.
  const bool is_left_older = nodes_[node.left].min_sequence < nodes_[node.right].min_sequence;
  oldest =
      find_oldest_in_subtree(is_left_older ? node.left : node.right, max_priority, bound, oldest);
  return find_oldest_in_subtree(is_left_older ? node.right : node.left, max_priority, bound,
                                oldest);
}

void VoiceLimitTree::append_subtree(Index subtree, std::vector<VoiceId>& voices) const {
  if (subtree != 0) {
    append_subtree(nodes_[subtree].left, voices);
    voices.push_back(nodes_[subtree].voice);
    append_subtree(nodes_[subtree].right, voices);
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace fermata::detail
