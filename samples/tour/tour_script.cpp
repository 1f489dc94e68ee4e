#include "tour_script.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <format>
#include <string_view>

namespace tour {
namespace {

using namespace std::chrono_literals;
using fermata::Bus;
using fermata::Seconds;

constexpr float path_length_metres = 24;
constexpr float metres_per_second = 2;

struct Landmark {
  std::string_view name;
  glm::vec3 position;
};

class TourScript {
 public:
  TourScript(fermata::Engine& engine, const Sounds& sounds, std::ostream& narration,
             const std::function<void()>& end_frame)
      : engine_{engine}, sounds_{sounds}, narration_{narration}, end_frame_{end_frame} {}

  void run() {
    const fermata::VoiceId music = world_.play(
        sounds_.music, {.gain = 0.6F, .loop = true, .bus = Bus::music, .fade_in = 500ms});
    start_landmark_sounds();
    begin_narration_line() << "The music starts, and you set off down the path.\n";
    run_frames_for(7s);

    begin_narration_line() << std::format(
        "The pause menu opens. The world stops, with its music at {:.2f} s.\n",
        world_.cursor(music).count());
    run_pause_menu();
    begin_narration_line() << std::format("Back in the world. Its music goes on from {:.2f} s.\n",
                                          world_.cursor(music).count());
    run_frames_for(5s);

    begin_narration_line() << "Everything fades out.\n";
    for (const fermata::VoiceSnapshot& voice : world_.snapshot().voices) {
      world_.stop(voice.id, 1300ms);
    }
    run_frames_for(1500ms);
  }

 private:
  void start_landmark_sounds() {
    const auto landmark_count = static_cast<float>(sounds_.landmarks.size());
    // Limits the total power to that of three sounds.
    const float gain = std::min(1.0F, std::sqrt(3 / landmark_count));
    glm::vec3 position{-2, 0, -path_length_metres / landmark_count / 2};
    for (const fermata::Sound& sound : sounds_.landmarks) {
      world_.play(sound, {.gain = gain,
                          .loop = true,
                          .emitter = world_.add_emitter(position),
                          .min_distance = 2,
                          .max_distance = 10,
                          .bus = Bus::ambience,
                          .fade_in = 500ms});
      upcoming_landmarks_.push_back(
          {sound.name().substr(sound.name().find_last_of("/\\") + 1), position});
      position = {-position.x, 0, position.z - path_length_metres / landmark_count};
    }
  }

  void run_pause_menu() {
    const fermata::Scene menu = scenes_.push();
    menu.play(sounds_.blip, {.bus = Bus::ui});
    menu.play(sounds_.menu_music, {.loop = true, .bus = Bus::music, .fade_in = 400ms});
    run_frames_for(2500ms);

    run_speaker_test();
    begin_narration_line() << "Back in the pause menu, whose music goes on.\n";
    run_frames_for(1500ms);
    scenes_.pop();
  }

  void run_speaker_test() {
    begin_narration_line() << "A sub-menu opens to test the speakers: left, centre, right.\n";
    const fermata::Scene sub_menu = scenes_.push();
    run_frames_for(400ms);
    for (const float pan : {-1.0F, 0.0F, 1.0F}) {
      sub_menu.play(sounds_.blip, {.bus = Bus::ui, .pan = pan});
      run_frames_for(700ms);
    }
    scenes_.pop();
  }

  // The game loop.
  void run_frames_for(Seconds duration) {
    for (auto remaining_frame_count = std::lround(duration.count() * frames_per_second);
         remaining_frame_count > 0; --remaining_frame_count) {
      if (scenes_.top() == world_) {
        advance_listener();
      }
      engine_.update();
      narration_.flush();
      end_frame_();
      ++frame_index_;
    }
  }

  void advance_listener() {
    fermata::Listener listener = world_.listener();
    listener.position += listener.forward * (metres_per_second / frames_per_second);
    world_.set_listener(listener);

    while (!upcoming_landmarks_.empty() &&
           upcoming_landmarks_.front().position.z >= listener.position.z) {
      begin_narration_line() << "You pass " << upcoming_landmarks_.front().name << " on your "
                             << (upcoming_landmarks_.front().position.x < 0 ? "left" : "right")
                             << ".\n";
      upcoming_landmarks_.pop_front();
    }
  }

  std::ostream& begin_narration_line() {
    return narration_ << std::format("{:6.2f} s  ",
                                     static_cast<double>(frame_index_) / frames_per_second);
  }

  fermata::Engine& engine_;
  const Sounds& sounds_;
  std::ostream& narration_;
  const std::function<void()>& end_frame_;
  fermata::SceneStack scenes_{engine_};
  fermata::Scene world_ = scenes_.top();
  std::deque<Landmark> upcoming_landmarks_;
  int frame_index_ = 0;
};

}  // namespace

void run_tour_script(fermata::Engine& engine, const Sounds& sounds, std::ostream& narration,
                     const std::function<void()>& end_frame) {
  TourScript{engine, sounds, narration, end_frame}.run();
}

}  // namespace tour
