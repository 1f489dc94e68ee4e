#include "engine/src/content/bank_manager.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/src/assets/handle_access.hpp"
#include "engine/src/base/error_handling.hpp"
#include "engine/src/content/banks/bank_file.hpp"

namespace fermata::detail {

namespace {

/// A clip's samples are cached until its file changes, so comparing the pointers detects new audio.
/// A stream is reopened on every play, so only its `AudioInfo` can be stale.
bool is_same_sound(const Sound& lhs, const Sound& rhs) {
  const SoundData& lhs_data = *HandleAccess::get_sound_data(lhs);
  const SoundData& rhs_data = *HandleAccess::get_sound_data(rhs);
  const auto tie_format_fields = [](const AudioInfo& info) {
    return std::tie(info.channels, info.sample_rate, info.frames, info.loop, info.channel_mask);
  };
  return tie_format_fields(lhs_data.info) == tie_format_fields(rhs_data.info) &&
         lhs_data.is_clip() == rhs_data.is_clip() &&
         (!lhs_data.is_clip() ||
          std::get<ClipSamples>(lhs_data.audio) == std::get<ClipSamples>(rhs_data.audio));
}

bool have_same_sounds(const BankDefinition& lhs, const BankDefinition& rhs) {
  const auto is_same_cue = [](const CueDefinition& lhs_definition,
                              const CueDefinition& rhs_definition) {
    return std::ranges::equal(lhs_definition.sounds, rhs_definition.sounds, is_same_sound);
  };
  const auto is_same_track = [](const TrackDefinition& lhs_definition,
                                const TrackDefinition& rhs_definition) {
    return is_same_sound(lhs_definition.sound, rhs_definition.sound) &&
           std::ranges::equal(lhs_definition.stems, rhs_definition.stems, is_same_sound,
                              &Stem::sound, &Stem::sound);
  };
  return std::ranges::equal(lhs.cues, rhs.cues, is_same_cue) &&
         std::ranges::equal(lhs.music, rhs.music, is_same_track);
}

template <typename Definition>
bool is_element_of(const Definition* definition, const std::vector<Definition>& definitions) {
  return !definitions.empty() && std::greater_equal{}(definition, &definitions.front()) &&
         std::less_equal{}(definition, &definitions.back());
}

}  // namespace

LoadedBank::LoadedBank(std::weak_ptr<BankManager> manager, std::uint64_t load_order,
                       std::optional<std::filesystem::path> path)
    : manager_(std::move(manager)), load_order_(load_order), path_(std::move(path)) {}

LoadedBank::~LoadedBank() {
  if (const auto manager = manager_.lock()) {
    replace_definition({}, *manager);
  }
}

Result<bool> LoadedBank::reload() {
  const auto manager = manager_.lock();
  if (!manager || !path_) {
    return false;
  }
  const AssetFiles& files = manager->sound_library_.get_files();
  const BankFile file{
      *path_, files.resolve_path(*path_),
      [&](const std::vector<LoadRequest>& requests) { return manager->load_sounds(requests); }};
  const auto source = files.open(*path_);
  if (!source) {
    return make_error(source.error().code, file.display_name + ": " + source.error().message);
  }
  return read_bank_text(**source, file).and_then([&](std::string&& text) {
    return parse_bank(text, file, manager->collect_known_names(definition_))
        .transform([&](BankDefinition&& parsed_definition) {
          const bool has_changed =
              text != text_ || !have_same_sounds(parsed_definition, definition_);
          if (has_changed) {
            text_ = std::move(text);
            replace_definition(std::move(parsed_definition), *manager);
          }
          return has_changed;
        });
  });
}

void LoadedBank::replace_definition(BankDefinition definition, BankManager& manager) {
  const bool has_buses = !definition_.buses.empty() || !definition.buses.empty();
  manager.registry_.remove_bank(definition_);
  definition_ = std::move(definition);
  manager.registry_.add_bank(definition_, load_order_);
  if (has_buses) {
    manager.update_bus_tree();
  }
}

Result<std::shared_ptr<LoadedBank>> BankManager::load_bank(const std::filesystem::path& path) {
  auto bank = std::make_shared<LoadedBank>(weak_from_this(), ++load_count_, path);
  return bank->reload().transform([&](bool /*changed*/) { return bank; });
}

Result<std::shared_ptr<LoadedBank>> BankManager::add_bank(BankDefinition definition) {
  if (const std::optional<BankValidationError> validation_error =
          validate_bank(definition, collect_known_names({}))) {
    return make_error(ErrorCode::invalid_argument, validation_error->format_message());
  }
  auto bank = std::make_shared<LoadedBank>(weak_from_this(), ++load_count_, std::nullopt);
  bank->replace_definition(std::move(definition), *this);
  return bank;
}

KnownNames BankManager::collect_known_names(const BankDefinition& excluded_bank) const {
  KnownNames known_names;
  const BusTree& tree = voice_manager_.get_bus_tree();
  for (const Bus bus : tree.get_topological_order()) {
    const std::string& name = tree[bus].definition.name;
    const Bus parent = is_element_of(registry_.buses.find_definition(name), excluded_bank.buses)
                           ? Bus::master
                           : tree[bus].parent;
    known_names.bus_parents[name] = bus == Bus::master ? "" : tree[parent].definition.name;
  }
  for (std::size_t index = 0; index < registry_.tracks.size(); ++index) {
    if (const TrackDefinition* track = registry_.tracks.get_definition(index);
        track != nullptr && !is_element_of(track, excluded_bank.music)) {
      known_names.track_loop_flags[track->name] = track->loop;
    }
  }
  return known_names;
}

std::vector<Result<Sound>> BankManager::load_sounds(const std::vector<LoadRequest>& requests) {
  std::vector<LoadRequest> clip_requests = requests;
  std::erase_if(clip_requests, [](const LoadRequest& request) { return request.stream; });
  // Decode the clips in parallel first, so that `load_sound` below finds them in the cache. This
  // thread decodes too, because the loader may be busy with an earlier batch.
  const std::shared_ptr<LoadBatch> batch = loader_.start_batch(std::move(clip_requests));
  while (batch->load_next_file(sound_library_)) {
  }
  const LoadResult decoded_clips = batch->take_result();
  std::vector<Result<Sound>> sound_library;
  sound_library.reserve(requests.size());
  for (const LoadRequest& request : requests) {
    sound_library.push_back(sound_library_.load_sound(request.path, request.stream)
                                .transform(HandleAccess::make_sound));
  }
  return sound_library;
}

void BankManager::update_bus_tree() {
  std::vector<BusDefinition> definitions;
  for (std::size_t index = 0; index < registry_.buses.size(); ++index) {
    if (const BusDefinition* bus = registry_.buses.get_definition(index)) {
      definitions.push_back(*bus);
    }
  }
  voice_manager_.get_scene_registry().define_buses(definitions);
}

}  // namespace fermata::detail
