#include <fermata/bus_control.hpp>
#include <utility>

#include "scenes/src/call_validator.hpp"

namespace fermata {

namespace valid_range = detail::valid_range;
using detail::CallValidator;
using detail::find_voice_manager;

BusControl::BusControl(std::shared_ptr<detail::SceneControlBlock> control_block, Bus bus)
    : control_block_(std::move(control_block)), bus_(bus) {}

void BusControl::set_gain(float gain, Seconds fade) const {
  const CallValidator validator{control_block_, "set_gain", bus_};
  if (validator.check_range("gain", gain, valid_range::non_negative) &&
      validator.check_range("fade", fade, valid_range::duration)) {
    control_block_->scene->get_buses().set_gain(bus_, gain, fade.count());
  }
}

void BusControl::set_low_pass(float gain_hf, Seconds fade) const {
  const CallValidator validator{control_block_, "set_low_pass", bus_};
  if (validator.check_range("gain_hf", gain_hf, valid_range::unit_interval) &&
      validator.check_range("fade", fade, valid_range::duration)) {
    control_block_->scene->get_buses().set_gain_hf(bus_, gain_hf, fade.count());
  }
}

void BusControl::set_reverb_send(float send) const {
  if (CallValidator{control_block_, "set_reverb_send", bus_}.check_range(
          "send", send, valid_range::unit_interval)) {
    control_block_->scene->get_buses().set_reverb_send(bus_, send);
  }
}

void BusControl::set_muted(bool muted) const {
  if (find_voice_manager(control_block_) != nullptr) {
    control_block_->scene->get_buses().set_muted(bus_, muted);
  }
}

void BusControl::set_soloed(bool soloed) const {
  if (find_voice_manager(control_block_) != nullptr) {
    control_block_->scene->get_buses().set_soloed(bus_, soloed);
  }
}

void BusControl::set_paused(bool paused) const {
  if (find_voice_manager(control_block_) != nullptr) {
    control_block_->scene->get_buses().set_paused(bus_, paused);
  }
}

void BusControl::stop_all(Seconds fade_out) const {
  if (CallValidator{control_block_, "stop_all", bus_}.check_range("fade_out", fade_out,
                                                                  valid_range::duration)) {
    control_block_->scene->get_content().stop_bus(bus_, fade_out.count());
  }
}

float BusControl::gain() const {
  return find_voice_manager(control_block_) == nullptr
             ? 1.0F
             : control_block_->scene->get_bus(bus_).gain.get_target_gain();
}

float BusControl::low_pass() const {
  return find_voice_manager(control_block_) == nullptr
             ? 1.0F
             : control_block_->scene->get_bus(bus_).gain_hf.get_target_gain();
}

float BusControl::reverb_send() const {
  return find_voice_manager(control_block_) == nullptr
             ? 1.0F
             : control_block_->scene->get_buses().resolve_reverb_send(bus_);
}

bool BusControl::is_muted() const {
  return find_voice_manager(control_block_) != nullptr &&
         control_block_->scene->get_bus(bus_).is_muted;
}

bool BusControl::is_soloed() const {
  return find_voice_manager(control_block_) != nullptr &&
         control_block_->scene->get_buses().is_soloed(bus_);
}

bool BusControl::is_paused() const {
  return find_voice_manager(control_block_) != nullptr &&
         control_block_->scene->get_bus(bus_).is_paused;
}

}  // namespace fermata
