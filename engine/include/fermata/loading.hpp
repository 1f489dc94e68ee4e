#pragma once

#include <cstddef>
#include <fermata/export.hpp>
#include <fermata/result.hpp>
#include <fermata/sound_group.hpp>
#include <filesystem>
#include <memory>
#include <vector>

namespace fermata {

namespace detail {
class LoadBatch;
}  // namespace detail

/// One file of a batch.
struct LoadRequest {
  std::filesystem::path path;
  /// True opens it as `open_stream` does, and false loads it as `load_sound` does.
  bool stream = false;
};

/// A file of a batch that could not be loaded, and why.
struct LoadFailure {
  std::filesystem::path path;
  Error error;
};

/// The result of a batch.
struct LoadResult {
  /// The loaded sounds, keyed by path.
  SoundGroup sounds;
  /// The files that could not be loaded, in request order.
  std::vector<LoadFailure> failures;
  /// Whether files were skipped because the batch was cancelled or its engine destroyed.
  bool cancelled = false;
};

/// A batch of files that is loading in the background. Destroying it cancels the remaining files.
/// Only `take` blocks. A default-constructed one is an empty batch.
class FERMATA_API Loading {
 public:
  Loading() = default;
  Loading(Loading&& other) noexcept = default;
  Loading& operator=(Loading&& other) noexcept;
  ~Loading();

  /// The fraction of the files that have been processed, from 0 to 1.
  float progress() const;
  /// Whether `take` would return without blocking.
  bool is_done() const;

  /// Cancels the files that are not loaded yet, including those in progress. `is_done` becomes true
  /// shortly after.
  void cancel();

  /// Blocks until `is_done`, and moves the result out. The batch is then empty.
  LoadResult take();

 private:
  friend detail::HandleAccess;
  explicit Loading(std::shared_ptr<detail::LoadBatch> batch);

  std::shared_ptr<detail::LoadBatch> batch_;
};

}  // namespace fermata
