#include <fermata/loading.hpp>
#include <utility>

#include "engine/src/assets/background_loader.hpp"

namespace fermata {

Loading::Loading(std::shared_ptr<detail::LoadBatch> batch) : batch_(std::move(batch)) {}

Loading& Loading::operator=(Loading&& other) noexcept {
  if (this != &other) {
    cancel();
    batch_ = std::move(other.batch_);
  }
  return *this;
}

Loading::~Loading() { cancel(); }

float Loading::progress() const { return batch_ ? batch_->get_progress() : 1.0F; }

bool Loading::is_done() const { return !batch_ || batch_->is_done(); }

void Loading::cancel() {
  if (batch_) {
    batch_->cancel();
  }
}

LoadResult Loading::take() {
  return batch_ ? std::exchange(batch_, nullptr)->take_result() : LoadResult{};
}

}  // namespace fermata
