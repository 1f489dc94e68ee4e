#pragma once

#include <array>
#include <fermata/fermata.hpp>
#include <iostream>
#include <string>
#include <vector>

// Declares the game's variables and functions that the manual's code fragments use. The fragments
// are compiled but never linked, so no definitions are needed.

using namespace std::chrono_literals;

extern fermata::Result<fermata::Engine> engine;
extern fermata::SceneStack scenes;
extern fermata::Scene world;
extern const fermata::Music music;
extern fermata::Result<fermata::Bank> bank;

extern const fermata::Sound sound, fire, bell;
extern const fermata::Result<fermata::Sound> theme;
extern fermata::SoundGroup level;
extern std::vector<std::byte> bytes;
extern std::vector<float> samples;

extern const fermata::VoiceId voice;
extern const fermata::EmitterId player, torch, tower, radio, car;
extern const fermata::Listener one, two;
extern const glm::vec3 position, forward, up, velocity, own_velocity, contact;
extern const glm::mat4 view;
extern const glm::quat rotation;
extern const float speed, danger, slider_position;
extern bool door_is_shut, is_open;

/// Has the fields of raylib's `Camera3D` that the manual uses.
struct Camera {
  struct Vector {
    float x, y, z;
  };
  Vector position, target, up;
};
extern const Camera camera;

struct SaveFile {
  std::string audio;
  std::uint64_t torch;
};
extern SaveFile file;

class MyDecoder : public fermata::Decoder {
 public:
  explicit MyDecoder(fermata::ByteSource& source);
  fermata::AudioInfo info() const override;
  fermata::Result<std::size_t> read(std::span<float> out) override;
  fermata::Result<void> seek(std::int64_t frame) override;
};

bool starts_with_my_magic(fermata::ByteSource& source);
bool is_blocked(const glm::vec3& from, const glm::vec3& to);
float cast_ray(const fermata::OcclusionRay& ray);
void show(const std::string& message);
void draw_bar(float progress);
void pulse_lights(int beat);
void synthesise(std::span<float> out);
