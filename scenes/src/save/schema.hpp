#pragma once

#include <algorithm>
#include <array>
#include <fermata/scene_stack.hpp>
#include <glm/geometric.hpp>

#include "engine/src/base/id_pool.hpp"
#include "engine/src/base/reverb_fields.hpp"
#include "engine/src/spatial/listener_transform.hpp"
#include "engine/src/voices/bus_tree.hpp"
#include "engine/src/voices/validation.hpp"
#include "scenes/src/save/save_error.hpp"
#include "scenes/src/snapshot/stack_snapshot.hpp"

// The keys of the save format and their valid ranges. Version 2 only adds keys. Public API structs
// are written in full, so that changing their defaults does not change the meaning of an old save.

namespace fermata::detail::save {

/// For a struct: `visit_fields(field)` calls `field(key, member, rule)` for each member, and an
/// optional `validate_record(value)` checks relations between members.
template <typename T>
struct Schema;

struct FieldRule {
  /// Of a number, or of a list's length.
  ValueRange range{};
  /// If false, the field is omitted when it has its default value.
  bool is_required = false;
};

constexpr FieldRule make_required_rule(const ValueRange& range = {}) { return {range, true}; }

/// The ranges that only saves have.
namespace save_range {
/// An interpolated gain can exceed its target by a rounding error.
inline constexpr ValueRange normalized_gain{0, 1.001};
inline constexpr ValueRange gain{0, normalized_gain.max_value * valid_range::gain.max_value};
/// A bank allows -120 dB to +120 dB.
inline constexpr ValueRange cue_factor{1e-7, 1e7};
inline constexpr ValueRange time{-4 * max_time_seconds, 4 * max_time_seconds};
inline constexpr ValueRange frames{0, 0x1p40};
/// About three years. At much larger values a double cannot resolve consecutive beats.
inline constexpr ValueRange cursor{0, 1e8 * ticks_per_second};
inline constexpr ValueRange ticks{time.min_value * ticks_per_second,
                                  time.max_value * ticks_per_second};
inline constexpr ValueRange non_negative_ticks{0, ticks.max_value};
}  // namespace save_range

/// For an enum: its names, in the order of its values.
template <typename T>
inline constexpr std::array<std::string_view, 0> enum_names{};

// clang-format off
template <> inline constexpr auto enum_names<AtCap> = std::to_array<std::string_view>({"go_virtual", "drop", "refuse"});
template <> inline constexpr auto enum_names<FadeCurve> = std::to_array<std::string_view>({"equal_power", "linear"});
template <> inline constexpr auto enum_names<MusicMode> = std::to_array<std::string_view>({"stopped", "manual", "bands", "playlist"});
template <> inline constexpr auto enum_names<StartMode> = std::to_array<std::string_view>({"attack", "cut", "midway"});
template <> inline constexpr auto enum_names<Rolloff> = std::to_array<std::string_view>({"inverse", "linear", "custom"});
template <> inline constexpr auto enum_names<Sync> = std::to_array<std::string_view>({"now", "beat", "bar"});
template <> inline constexpr auto enum_names<Tier> = std::to_array<std::string_view>({"none", "bed", "source"});
template <> inline constexpr auto enum_names<ZoneShape> = std::to_array<std::string_view>({"box", "sphere"});
template <> inline constexpr auto enum_names<FinishReason> = std::to_array<std::string_view>({"ended", "stopped", "replaced", "dropped", "emitter_removed"});
// clang-format on

inline void require_valid_id(std::uint64_t id) {
  const std::uint64_t generation = IdPool<VoiceId>::get_generation(VoiceId{id});
  require(generation > 0 && generation < IdPool<VoiceId>::first_internal_generation,
          "has an invalid id, {}", id);
}

inline void require_normalized_ramp(const Ramp& ramp, std::string_view key) {
  require(std::max(ramp.start_gain, ramp.end_gain) <= save_range::normalized_gain.max_value,
          "must have a {} of at most 1", key);
}

inline void require_no_error(const std::optional<std::string>& error_message) {
  require(!error_message, "is invalid: {}", error_message.value_or(""));
}

template <>
struct Schema<Ramp> {
  static void visit_fields(auto field) {
    field("from", &Ramp::start_gain, FieldRule{save_range::gain});
    field("to", &Ramp::end_gain, FieldRule{save_range::gain});
    field("begin", &Ramp::start_time, FieldRule{save_range::time});
    field("end", &Ramp::end_time, FieldRule{save_range::time});
  }
  static void validate_record(const Ramp& ramp) {
    require(ramp.start_time <= ramp.end_time &&
                (ramp.start_time == -infinite_time) == (ramp.end_time == -infinite_time),
            "must have both begin and end or neither, with begin <= end");
  }
};

template <>
struct Schema<LoopRegion> {
  static void visit_fields(auto field) {
    field("start", &LoopRegion::start, make_required_rule(save_range::frames));
    field("end", &LoopRegion::end, make_required_rule(save_range::frames));
  }
  static void validate_record(const LoopRegion& loop) {
    require(loop.start < loop.end, "must have start < end");
  }
};

template <>
struct Schema<SavedSound> {
  static void visit_fields(auto field) {
    field("name", &SavedSound::name, make_required_rule());
    field("is_path", &SavedSound::is_path);
    field("is_stream", &SavedSound::is_stream);
    field("frames", &SavedSound::frame_count,
          make_required_rule({1, save_range::frames.max_value}));
    field("sample_rate", &SavedSound::sample_rate, make_required_rule(valid_range::sample_rate));
    field("loop", &SavedSound::loop);
  }
  static void validate_record(const SavedSound& sound) {
    require(!sound.loop || sound.loop->end <= sound.frame_count, "has a loop past its end");
  }
};

template <>
struct Schema<CurvePoint> {
  static void visit_fields(auto field) {
    field("distance", &CurvePoint::distance, make_required_rule());
    field("gain", &CurvePoint::gain, make_required_rule());
  }
};

template <>
struct Schema<Cone> {
  static void visit_fields(auto field) {
    field("inner_degrees", &Cone::inner_degrees, make_required_rule());
    field("outer_degrees", &Cone::outer_degrees, make_required_rule());
    field("outer_gain", &Cone::outer_gain, make_required_rule());
    field("outer_low_pass", &Cone::outer_low_pass, make_required_rule());
  }
};

template <>
struct Schema<SavedAcoustics> {
  static void visit_fields(auto field) {
    field("rolloff", &Acoustics::rolloff, make_required_rule());
    field("curve", &SavedAcoustics::points, FieldRule{{0, DistanceCurve::max_points}});
    field("cone", &Acoustics::cone, make_required_rule());
    field("air_absorption", &Acoustics::air_absorption, make_required_rule());
    field("radius", &Acoustics::radius, make_required_rule());
    field("doppler", &Acoustics::doppler, make_required_rule());
    field("occlusion", &Acoustics::occlusion, make_required_rule());
    field("reverb_send", &Acoustics::reverb_send, make_required_rule());
    field("fixed_to_listener", &Acoustics::fixed_to_listener, make_required_rule());
  }
  static void validate_record(const SavedAcoustics& acoustics) {
    PlayOptions options{.acoustics = acoustics.to_acoustics()};
    require_no_error(validate_options(options, AudioInfo{}));
  }
};

template <>
struct Schema<SavedVoice> {
  static void visit_fields(auto field) {
    field("id", &SavedVoice::id, make_required_rule());
    field("sound", &SavedVoice::sound_index, make_required_rule());
    field("acoustics", &SavedVoice::acoustics_index);
    field("bus", &SavedVoice::bus);
    field("frame", &SavedVoice::frame, make_required_rule(save_range::frames));
    field("delay", &SavedVoice::delay, FieldRule{valid_range::duration});
    field("loop", &SavedVoice::loop);
    field("looping", &SavedVoice::looping);
    field("paused", &SavedVoice::paused);
    field("gain", &SavedVoice::gain);
    field("fade", &SavedVoice::fade);
    field("stopping", &SavedVoice::stop_reason);
    field("pitch", &SavedVoice::pitch, FieldRule{valid_range::pitch});
    field("pan", &SavedVoice::pan, FieldRule{{-1, 1}});
    field("panned", &SavedVoice::panned);
    field("min_distance", &SavedVoice::min_distance, FieldRule{valid_range::positive});
    field("max_distance", &SavedVoice::max_distance, FieldRule{valid_range::positive});
    field("priority", &SavedVoice::priority);
    field("at_cap", &SavedVoice::at_cap);
    field("onset", &SavedVoice::start_mode);
    field("tier", &SavedVoice::tier);
    field("cue_gain", &SavedVoice::cue_gain, FieldRule{save_range::cue_factor});
    field("cue_pitch", &SavedVoice::cue_pitch, FieldRule{save_range::cue_factor});
    field("awaits_admission", &SavedVoice::awaits_admission);
  }
  static void validate_record(const SavedVoice& voice) {
    require_valid_id(voice.id);
    require_normalized_ramp(voice.fade, "fade");
  }
};

template <>
struct Schema<SavedEmitter> {
  static void visit_fields(auto field) {
    field("id", &SavedEmitter::id);
    field("follows", &SavedEmitter::original_emitter_id);
    field("position", &SavedEmitter::position, make_required_rule());
    field("velocity", &SavedEmitter::velocity);
    field("direction", &SavedEmitter::direction);
    field("occlusion", &SavedEmitter::occlusion, FieldRule{valid_range::unit_interval});
    field("ray_occlusion", &SavedEmitter::ray_occlusion, FieldRule{valid_range::unit_interval});
    field("voices", &SavedEmitter::voices);
  }
  static void validate_record(const SavedEmitter& emitter) {
    require(emitter.id != 0 || !emitter.voices.empty(), "has neither an id nor a voice");
    require(emitter.id == 0 || emitter.original_emitter_id == 0,
            "must not have both id and follows");
    if (emitter.id != 0 || emitter.original_emitter_id != 0) {
      require_valid_id(emitter.id | emitter.original_emitter_id);
    }
    require(
        emitter.direction == glm::vec3{0} || std::abs(glm::length(emitter.direction) - 1) < 0.01F,
        "must have a direction of length 1 or 0");
  }
};

template <>
struct Schema<SavedListener> {
  static void visit_fields(auto field) {
    field("position", &Listener::position, make_required_rule());
    field("forward", &Listener::forward, make_required_rule());
    field("up", &Listener::up, make_required_rule());
    field("velocity", &Listener::velocity, make_required_rule());
    field("distance_from", &Listener::distance_from);
    field("right", &SavedListener::right_axis);
  }
  static void validate_record(const SavedListener& listener) {
    const glm::dvec3 right_axis = glm::cross(glm::dvec3{listener.forward}, glm::dvec3{listener.up});
    require(listener.forward != glm::vec3{0} && listener.up != glm::vec3{0} &&
                (listener.right_axis || right_axis != glm::dvec3{0}),
            "has a forward and up that are zero or parallel");
  }
};

template <>
struct Schema<Reverb> {
  static void visit_fields(auto field) {
    for (const ReverbField& reverb_field : reverb_fields) {
      field(reverb_field.name, reverb_field.member, make_required_rule(reverb_field.range));
    }
    field("decay_hf_limit", &Reverb::decay_hf_limit, make_required_rule());
  }
};

template <>
struct Schema<SavedZone> {
  static void visit_fields(auto field) {
    field("id", &SavedZone::id, make_required_rule(valid_range::positive_count));
    field("shape", &Zone::shape, make_required_rule());
    field("centre", &Zone::centre, make_required_rule());
    field("half_size", &Zone::half_size, make_required_rule());
    field("radius", &Zone::radius, make_required_rule());
    field("rotation", &Zone::rotation, make_required_rule());
    field("reverb", &Zone::reverb, make_required_rule());
    field("bank_reverb", &Zone::bank_reverb);
    field("blend", &Zone::blend, make_required_rule());
    field("priority", &Zone::priority, make_required_rule());
  }
  static void validate_record(Zone zone) { require_no_error(validate_zone(zone)); }
};

template <>
struct Schema<SavedBus> {
  static void visit_fields(auto field) {
    field("name", &SavedBus::name, make_required_rule());
    field("gain", &SavedBus::gain);
    field("low_pass", &SavedBus::low_pass);
    field("mix_gain", &SavedBus::mix_gain);
    field("mix_low_pass", &SavedBus::mix_low_pass);
    field("duck", &SavedBus::duck);
    field("reverb_send", &SavedBus::reverb_send, FieldRule{valid_range::unit_interval});
    field("muted", &SavedBus::muted);
    field("paused", &SavedBus::paused);
  }
  static void validate_record(const SavedBus& bus) {
    require_normalized_ramp(bus.low_pass, "low_pass");
    require_normalized_ramp(bus.mix_low_pass, "mix_low_pass");
    require_normalized_ramp(bus.duck, "duck");
  }
};

template <>
struct Schema<SavedKeptBus> {
  static void visit_fields(auto field) {
    field("name", &SavedKeptBus::name, make_required_rule());
    field("gain", &SavedKeptBus::gain, FieldRule{valid_range::unit_interval});
    field("low_pass", &SavedKeptBus::low_pass, FieldRule{valid_range::unit_interval});
  }
};

template <>
struct Schema<ShuffleBag> {
  static void visit_fields(auto field) {
    field("size", &ShuffleBag::size, make_required_rule());
    field("left", &ShuffleBag::remaining_indices, FieldRule{{0, 1e6}});
    field("last", &ShuffleBag::last_index, make_required_rule());
  }
  static void validate_record(const ShuffleBag& bag) {
    require(bag.remaining_indices.size() <= bag.size &&
                std::ranges::all_of(bag.remaining_indices,
                                    [&](std::size_t index) { return index < bag.size; }),
            "has an index or an entry count that is out of range for its size");
  }
};

template <>
struct Schema<SavedCue> {
  static void visit_fields(auto field) {
    field("name", &SavedCue::name, make_required_rule());
    field("bus", &SavedCue::bus);
    field("played_at", &SavedCue::last_play_time, FieldRule{{.max_value = 1}});
    field("played_level", &SavedCue::last_play_level, FieldRule{valid_range::non_negative});
    field("voices", &SavedCue::voice_ids);
    field("bag", &SavedCue::shuffle_bag);
  }
};

template <>
struct Schema<Envelope::Segment> {
  using Segment = Envelope::Segment;
  static void visit_fields(auto field) {
    field("begin", &Segment::begin, make_required_rule(save_range::ticks));
    field("end", &Segment::end, make_required_rule(save_range::ticks));
    field("from", &Segment::start_gain, make_required_rule(save_range::normalized_gain));
    field("to", &Segment::end_gain, make_required_rule(save_range::normalized_gain));
    field("equal_power", &Segment::is_equal_power);
  }
  static void validate_record(const Segment& segment) {
    require(segment.begin <= segment.end, "must have begin <= end");
  }
};

template <>
struct Schema<Envelope> {
  static void visit_fields(auto field) {
    field("initial", &Envelope::initial_gain, make_required_rule(save_range::normalized_gain));
    field("segments", &Envelope::segments, FieldRule{{0, 1024}});
  }
  static void validate_record(const Envelope& envelope) {
    require(std::ranges::is_sorted(envelope.segments, {}, &Envelope::Segment::begin),
            "must have segments sorted by begin");
  }
};

template <>
struct Schema<SavedMusicSegment> {
  static void visit_fields(auto field) {
    field("track", &SavedMusicSegment::track, make_required_rule());
    field("seconds", &SavedMusicSegment::duration_seconds,
          make_required_rule(valid_range::non_negative));
    field("is_stinger", &SavedMusicSegment::is_stinger);
    field("start", &SavedMusicSegment::start, make_required_rule(save_range::non_negative_ticks));
    field("leads_from", &SavedMusicSegment::tempo_start, FieldRule{save_range::non_negative_ticks});
    field("level", &SavedMusicSegment::gain_envelope);
    field("stems", &SavedMusicSegment::stem_envelopes);
  }
};

template <>
struct Schema<SavedMusicRequest> {
  static void visit_fields(auto field) {
    field("track", &SavedMusicRequest::track, make_required_rule());
    field("fade", &SavedMusicRequest::fade, FieldRule{valid_range::duration});
    field("curve", &SavedMusicRequest::curve);
    field("sync", &SavedMusicRequest::sync);
    field("is_stinger", &SavedMusicRequest::is_stinger);
  }
};

template <>
struct Schema<SavedPlaylist> {
  static void visit_fields(auto field) {
    field("name", &SavedPlaylist::name, make_required_rule());
    field("bag", &SavedPlaylist::shuffle_bag);
    field("tracks_dealt", &SavedPlaylist::selected_track_count);
    field("put_back", &SavedPlaylist::requeued_tracks, FieldRule{{0, 1024}});
    field("first", &SavedPlaylist::first_segment_number);
    field("tail", &SavedPlaylist::last_segment_number);
    field("tail_start", &SavedPlaylist::last_segment_start, FieldRule{save_range::ticks});
    field("tail_end", &SavedPlaylist::last_segment_end, FieldRule{save_range::ticks});
    field("is_dealt_out", &SavedPlaylist::is_exhausted);
  }
  static void validate_record(const SavedPlaylist& playlist) {
    require(playlist.last_segment_start <= playlist.last_segment_end,
            "must have tail_start <= tail_end");
  }
};

template <>
struct Schema<SavedMusicVoice> {
  static void visit_fields(auto field) {
    field("cursor", &SavedMusicVoice::cursor, make_required_rule(save_range::cursor));
    field("onset", &SavedMusicVoice::start_mode);
    field("tier", &SavedMusicVoice::tier);
    field("rests", &SavedMusicVoice::is_silent);
  }
};

template <>
struct Schema<SavedMusic> {
  static void visit_fields(auto field) {
    field("mode", &SavedMusic::mode);
    field("track", &SavedMusic::track);
    field("intensity", &SavedMusic::intensity, FieldRule{valid_range::unit_interval});
    field("voice", &SavedMusic::voice);
    field("parts", &SavedMusic::segments, FieldRule{{0, 64}});
    field("requests", &SavedMusic::requests, FieldRule{{0, 32}});
    field("playlist", &SavedMusic::playlist);
    field("stop_fade", &SavedMusic::stop_fade, FieldRule{valid_range::duration});
    field("stem_fade", &SavedMusic::stem_fade, FieldRule{valid_range::duration});
    field("announced_to", &SavedMusic::beat_event_cursor,
          FieldRule{save_range::non_negative_ticks});
  }
  static void validate_record(const SavedMusic& music) {
    require(
        !music.playlist || std::max(music.playlist->first_segment_number,
                                    music.playlist->last_segment_number) <= music.segments.size(),
        "has a playlist whose first or tail index is out of range for parts");
  }
};

template <>
struct Schema<SavedScene> {
  static void visit_fields(auto field) {
    field("listeners", &SavedScene::listeners, make_required_rule({1, max_listeners}));
    field("time_scale", &SavedScene::time_scale, FieldRule{valid_range::pitch});
    field("random", &SavedScene::random_state, make_required_rule());
    field("kept", &SavedScene::kept_buses, FieldRule{{0, max_bus_count}});
    field("buses", &SavedScene::buses, FieldRule{{0, max_bus_count}});
    field("mixes", &SavedScene::mixes, FieldRule{{0, 65'536}});
    field("zones", &SavedScene::zones);
    field("cues", &SavedScene::cues);
    field("music", &SavedScene::music);
    field("voices", &SavedScene::voices);
    field("emitters", &SavedScene::emitters);
  }
};

template <>
struct Schema<StackSnapshot> {
  static void visit_fields(auto field) {
    field("format", &StackSnapshot::format, make_required_rule());
    field("version", &StackSnapshot::version, make_required_rule());
    field("last_voice", &StackSnapshot::last_voice_generation, make_required_rule());
    field("last_emitter", &StackSnapshot::last_emitter_generation, make_required_rule());
    field("last_zone", &StackSnapshot::last_zone_id, make_required_rule());
    field("random", &StackSnapshot::random_state, make_required_rule());
    field("sounds", &StackSnapshot::sounds);
    field("acoustics", &StackSnapshot::acoustics);
    field("scenes", &StackSnapshot::scenes, make_required_rule({1, SceneStack::max_depth + 1}));
    field("padding", &StackSnapshot::padding);
    field("checksum", &StackSnapshot::checksum);
  }
};

}  // namespace fermata::detail::save
