#include "engine/src/dsp/mix_kernels.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/src/dsp/mix_kernels.cpp"
#include <hwy/foreach_target.h>
// This has to follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fermata::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
/// For kernels whose work per vector grows with its width.
using NarrowFloats = hn::CappedTag<float, 8>;

/// Positions are fixed-point, so that no error builds up along the input.
std::uint64_t convert_to_fixed(double frames) {
  return static_cast<std::uint64_t>(frames * 0x1p32);
}

/// Adds successive vectors to a fixed number of targets, whose gains stay in registers.
template <std::size_t target_count>
HWY_INLINE void add_to_targets(const MixTarget* targets, std::size_t frame_count,
                               auto read_vector) {
  const Floats d;
  const std::size_t lanes = hn::Lanes(d);
  const auto lane_count = static_cast<float>(lanes);
  const MixTarget first = targets[0];
  const MixTarget last = targets[target_count - 1];
  auto first_gain =
      hn::MulAdd(hn::Iota(d, 0.0F), hn::Set(d, first.gain_step), hn::Set(d, first.gain));
  auto last_gain = hn::MulAdd(hn::Iota(d, 0.0F), hn::Set(d, last.gain_step), hn::Set(d, last.gain));
  const auto first_step = hn::Set(d, first.gain_step * lane_count);
  const auto last_step = hn::Set(d, last.gain_step * lane_count);
  const auto add_vector = [&](std::size_t frame, hn::Vec<Floats> samples) HWY_ATTR {
    hn::StoreU(hn::MulAdd(samples, first_gain, hn::LoadU(d, first.samples + frame)), d,
               first.samples + frame);
    first_gain = hn::Add(first_gain, first_step);
    if constexpr (target_count == 2) {
      hn::StoreU(hn::MulAdd(samples, last_gain, hn::LoadU(d, last.samples + frame)), d,
                 last.samples + frame);
      last_gain = hn::Add(last_gain, last_step);
    }
  };
  std::size_t frame = 0;
  for (; frame + lanes <= frame_count; frame += lanes) {
    add_vector(frame, read_vector());
  }
  if (frame < frame_count) {
    add_vector(frame, hn::IfThenElseZero(hn::FirstN(d, frame_count - frame), read_vector()));
  }
}

/// Lane positions keep as much fraction as a float does.
constexpr int lane_fraction_bits = 23;
constexpr std::int32_t lane_unit = 1 << lane_fraction_bits;

/// How each lane gets its four inputs. Any of these is several times faster than a gather.
enum class InputSelection : std::uint8_t {
  /// Near a step of 1, a lane's inputs are those of an unaligned load, or the next ones.
  blend,
  permute,
  /// Above a step of 1, the inputs span two vectors.
  permute_two,
};

template <InputSelection selection>
HWY_INLINE hn::Vec<Floats> select_inputs(const float* input, hn::Vec<Ints> offsets) {
  const Floats d;
  const auto index = hn::ShiftRight<lane_fraction_bits>(offsets);
  if constexpr (selection == InputSelection::blend) {
    return hn::IfThenElse(hn::RebindMask(d, hn::Gt(offsets, hn::Set(Ints{}, lane_unit - 1))),
                          hn::LoadU(d, input + 1), hn::LoadU(d, input));
  } else if constexpr (selection == InputSelection::permute_two) {
    const auto last_lane = hn::Set(Ints{}, static_cast<std::int32_t>(hn::Lanes(d) - 1));
    const auto lanes = hn::IndicesFromVec(d, hn::And(index, last_lane));
    return hn::IfThenElse(hn::RebindMask(d, hn::Gt(index, last_lane)),
                          hn::TableLookupLanes(hn::LoadU(d, input + hn::Lanes(d)), lanes),
                          hn::TableLookupLanes(hn::LoadU(d, input), lanes));
  } else {
    return hn::TableLookupLanes(hn::LoadU(d, input), hn::IndicesFromVec(d, index));
  }
}

/// `t` goes from 0 at `left` to 1 at `right`.
template <bool is_spline>
HWY_INLINE hn::Vec<Floats> interpolate_cubic(hn::Vec<Floats> before, hn::Vec<Floats> left,
                                             hn::Vec<Floats> right, hn::Vec<Floats> after,
                                             hn::Vec<Floats> t) {
  const Floats d;
  const auto rise = hn::Sub(right, left);
  const auto slope = hn::Sub(right, before);
  const auto second_difference = hn::MulSub(hn::Set(d, 2.0F), rise, slope);
  const auto third_difference = hn::NegMulAdd(hn::Set(d, 3.0F), rise, hn::Sub(after, before));
  const auto half_t = hn::Mul(t, hn::Set(d, 0.5F));
  if constexpr (is_spline) {
    // A cubic B-spline, plus 1/42 of its second derivative.
    const auto square =
        hn::MulAdd(third_difference, hn::Mul(t, hn::Set(d, 1.0F / 3)), second_difference);
    const auto linear = hn::MulAdd(third_difference, hn::Set(d, 1.0F / 21), slope);
    return hn::MulAdd(hn::MulAdd(square, t, linear), half_t,
                      hn::MulAdd(second_difference, hn::Set(d, 4.0F / 21), left));
  } else {
    const auto square =
        hn::MulAdd(third_difference, t, hn::Sub(second_difference, third_difference));
    return hn::MulAdd(hn::MulAdd(square, t, slope), half_t, left);
  }
}

/// Calls `consume` with a function that returns the next vector of resampled frames.
template <bool is_spline, InputSelection selection>
HWY_INLINE void generate_cubic(const float* input, const ResampleRange& range,
                               std::span<const float> upcoming, auto consume) {
  const Floats d;
  const std::size_t lanes = hn::Lanes(d);
  // A blend's offsets count from each lane's own input, or below a step of 1 from the one before.
  const double lane_step = selection == InputSelection::blend ? range.step - 1 : range.step;
  const std::int32_t first_offset = lane_step < 0 ? lane_unit : 0;
  input += lane_step < 0 ? 0 : 1;
  const auto lane_offsets = hn::Add(
      hn::Set(Ints{}, first_offset),
      hn::ConvertTo(Ints{}, hn::Mul(hn::Iota(d, 0.0F),
                                    hn::Set(d, static_cast<float>(lane_step * lane_unit)))));
  std::uint64_t position = convert_to_fixed(range.phase);
  const std::uint64_t stride = convert_to_fixed(range.step * static_cast<double>(lanes));
  // The low half of `position` is also kept in a vector, which is quicker than broadcasting it.
  auto fraction = hn::Set(hn::RebindToUnsigned<Floats>{}, static_cast<std::uint32_t>(position));
  const auto fraction_stride =
      hn::Set(hn::RebindToUnsigned<Floats>{}, static_cast<std::uint32_t>(stride));
  const std::size_t prefetch_stride = upcoming.size() / (range.frame_count / lanes + 1);
  const float* prefetched = upcoming.data();
  consume([&]() HWY_ATTR {
    hwy::Prefetch(prefetched);
    prefetched += prefetch_stride;
    const float* const frames = input + (position >> 32U);
    const auto offsets = hn::Add(
        lane_offsets, hn::BitCast(Ints{}, hn::ShiftRight<32 - lane_fraction_bits>(fraction)));
    position += stride;
    fraction = hn::Add(fraction, fraction_stride);
    const auto t = hn::Mul(hn::ConvertTo(d, hn::And(offsets, hn::Set(Ints{}, lane_unit - 1))),
                           hn::Set(d, 1.0F / lane_unit));
    const auto before = select_inputs<selection>(frames, offsets);
    const auto left = select_inputs<selection>(frames + 1, offsets);
    const auto right = select_inputs<selection>(frames + 2, offsets);
    const auto after = select_inputs<selection>(frames + 3, offsets);

    return interpolate_cubic<is_spline>(before, left, right, after, t);
  });
}

template <bool is_spline>
HWY_INLINE void generate_cubic(const float* input, const ResampleRange& range,
                               std::span<const float> upcoming, auto consume) {
  if (std::abs(range.step - 1) * static_cast<double>(hn::Lanes(Floats{}) - 1) < 0.999) {
    generate_cubic<is_spline, InputSelection::blend>(input, range, upcoming, consume);
  } else if (range.step <= 1) {
    generate_cubic<is_spline, InputSelection::permute>(input, range, upcoming, consume);
  } else {
    generate_cubic<is_spline, InputSelection::permute_two>(input, range, upcoming, consume);
  }
}

HWY_INLINE void generate_cubic(const float* input, const ResampleRange& range,
                               std::span<const float> upcoming, auto consume) {
  if (range.is_spline) {
    generate_cubic<true>(input, range, upcoming, consume);
  } else {
    generate_cubic<false>(input, range, upcoming, consume);
  }
}

void mix_samples_kernel(const float* input, std::size_t frame_count,
                        std::span<const MixTarget> targets) {
  for (std::size_t index = 0; index < targets.size(); index += 2) {
    const float* next = input;
    const auto read_vector = [&]() HWY_ATTR {
      return hn::LoadU(Floats{}, std::exchange(next, next + hn::Lanes(Floats{})));
    };
    if (index + 1 < targets.size()) {
      add_to_targets<2>(&targets[index], frame_count, read_vector);
    } else {
      add_to_targets<1>(&targets[index], frame_count, read_vector);
    }
  }
}

void mix_cubic_kernel(const float* input, const ResampleRange& range,
                      std::span<const MixTarget> targets, std::span<const float> upcoming) {
  generate_cubic(input, range, upcoming, [&](auto read_vector) HWY_ATTR {
    if (targets.size() == 2) {
      add_to_targets<2>(targets.data(), range.frame_count, read_vector);
    } else {
      add_to_targets<1>(targets.data(), range.frame_count, read_vector);
    }
  });
}

void resample_cubic_kernel(const float* input, const ResampleRange& range, float* output) {
  generate_cubic(input, range, {}, [&](auto read_vector) HWY_ATTR {
    for (std::size_t frame = 0; frame < range.frame_count; frame += hn::Lanes(Floats{})) {
      hn::StoreU(read_vector(), Floats{}, output + frame);
    }
  });
}

/// Stores the sum of each vector's lanes, with fewer shuffles than four separate reductions.
HWY_INLINE void store_four_sums(hn::Vec<NarrowFloats> first, hn::Vec<NarrowFloats> second,
                                hn::Vec<NarrowFloats> third, hn::Vec<NarrowFloats> fourth,
                                float* output) {
#if HWY_TARGET == HWY_SCALAR
  std::ranges::copy(
      std::array{hn::GetLane(first), hn::GetLane(second), hn::GetLane(third), hn::GetLane(fourth)},
      output);
#else
  const NarrowFloats d;
  const auto add_interleaved = [&](hn::Vec<NarrowFloats> a, hn::Vec<NarrowFloats> b) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b));
  };
  // Each 128-bit block now holds its own part of the four sums.
  const auto sums = add_interleaved(add_interleaved(first, third), add_interleaved(second, fourth));
  if (hn::Lanes(d) == 4) {
    hn::StoreU(sums, d, output);
  } else {
    const hn::Half<NarrowFloats> half;
    hn::StoreU(hn::Add(hn::LowerHalf(half, sums), hn::UpperHalf(half, sums)), half, output);
  }
#endif
}

/// `fixed_tap_count` is 0 if only the table knows it.
template <std::size_t fixed_tap_count>
void apply_sinc(const SincTable& table, const float* input, const ResampleRange& range,
                float* output) {
  const NarrowFloats d;
  const std::size_t tap_count = fixed_tap_count > 0 ? fixed_tap_count : table.tap_count;
  const std::size_t row_size = 2 * tap_count;
  const std::uint64_t phase_count = table.phase_count;
  const float* const rows = table.rows.data();
  const std::uint64_t step = convert_to_fixed(range.step);
  std::uint64_t position = convert_to_fixed(range.phase);
  const auto multiply_next_frame = [&]() HWY_ATTR {
    const float* const frames = input + (position >> 32U);
    const std::uint64_t phase = static_cast<std::uint32_t>(position) * phase_count;
    const float* const row = rows + (phase >> 32U) * row_size;
    position += step;
    const auto fraction =
        hn::Set(d, static_cast<float>(static_cast<std::uint32_t>(phase)) * 0x1p-32F);
    const auto load_taps = [&](std::size_t tap) HWY_ATTR {
      return hn::MulAdd(hn::LoadU(d, row + tap_count + tap), fraction, hn::LoadU(d, row + tap));
    };
    auto sum = hn::Mul(load_taps(0), hn::LoadU(d, frames));
    for (std::size_t tap = hn::Lanes(d); tap < tap_count; tap += hn::Lanes(d)) {
      sum = hn::MulAdd(load_taps(tap), hn::LoadU(d, frames + tap), sum);
    }
    return sum;
  };
  const std::size_t frame_count = range.frame_count;
  std::size_t frame = 0;
  for (; frame + 4 <= frame_count; frame += 4) {
    const auto first = multiply_next_frame();
    const auto second = multiply_next_frame();
    const auto third = multiply_next_frame();
    store_four_sums(first, second, third, multiply_next_frame(), output + frame);
  }
  for (; frame < frame_count; ++frame) {
    output[frame] = hn::GetLane(hn::SumOfLanes(d, multiply_next_frame()));
  }
}

void resample_sinc_kernel(const SincTable& table, const float* input, const ResampleRange& range,
                          float* output) {
  if (table.tap_count == 24) {
    apply_sinc<24>(table, input, range, output);
  } else {
    apply_sinc<0>(table, input, range, output);
  }
}

void oversample_twofold_kernel(const OversamplingFilter& filter, const float* input,
                               std::size_t frame_count, float* output) {
  const Floats d;
  for (std::size_t frame = 0; frame < frame_count; frame += hn::Lanes(d)) {
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    for (std::size_t tap = 0; tap < filter.size(); ++tap) {
      const auto samples = hn::LoadU(d, input + frame + tap);
      even = hn::MulAdd(samples, hn::Set(d, filter[tap][0]), even);
      odd = hn::MulAdd(samples, hn::Set(d, filter[tap][1]), odd);
    }
    hn::StoreInterleaved2(even, odd, d, output + 2 * frame);
  }
}

/// A vector of outputs is linear in its inputs and in the two inputs and outputs before it. So the
/// recursion runs once a vector, and not once a frame.
void apply_biquad_kernel(const BiquadCoefficients& filter, BiquadState& state, const float* input,
                         std::size_t frame_count, float* output) {
  const NarrowFloats d;
  const std::size_t lanes = hn::Lanes(d);
  // Impulse responses, after zeros so that a load can delay them.
  constexpr std::size_t origin = 8;
  std::array<float, 2 * origin> poles{};
  std::array<float, 2 * origin> response{};
  for (std::size_t index = origin; index < origin + lanes; ++index) {
    poles[index] =
        index == origin ? 1.0F : -filter.a1 * poles[index - 1] - filter.a2 * poles[index - 2];
    response[index] =
        filter.b0 * poles[index] + filter.b1 * poles[index - 1] + filter.b2 * poles[index - 2];
  }
  const auto combine_poles = [&](float gain, float delayed_gain) HWY_ATTR {
    return hn::MulAdd(hn::Set(d, gain), hn::LoadU(d, &poles[origin]),
                      hn::Mul(hn::Set(d, delayed_gain), hn::LoadU(d, &poles[origin - 1])));
  };
  const auto from_x1 = combine_poles(filter.b1, filter.b2);
  const auto from_x2 = combine_poles(filter.b2, 0);
  const auto from_y1 = combine_poles(-filter.a1, -filter.a2);
  const auto from_y2 = combine_poles(-filter.a2, 0);

  BiquadState last = state;
  std::size_t frame = 0;
  for (; lanes > 1 && frame + lanes <= frame_count; frame += lanes) {
    auto even = hn::Mul(hn::Set(d, last.x1), from_x1);
    auto odd = hn::Mul(hn::Set(d, last.x2), from_x2);
    for (std::size_t lane = 0; lane < lanes; lane += 2) {
      even =
          hn::MulAdd(hn::Set(d, input[frame + lane]), hn::LoadU(d, &response[origin - lane]), even);
      odd = hn::MulAdd(hn::Set(d, input[frame + lane + 1]),
                       hn::LoadU(d, &response[origin - lane - 1]), odd);
    }
    last.x1 = input[frame + lanes - 1];
    last.x2 = input[frame + lanes - 2];
    hn::StoreU(hn::MulAdd(hn::Set(d, last.y1), from_y1,
                          hn::MulAdd(hn::Set(d, last.y2), from_y2, hn::Add(even, odd))),
               d, output + frame);
    last.y1 = output[frame + lanes - 1];
    last.y2 = output[frame + lanes - 2];
  }
  for (; frame < frame_count; ++frame) {
    output[frame] = filter_sample(filter, last, input[frame]);
  }
  state = last;
}

float find_peak_kernel(std::span<const float> samples) {
  const Floats d;
  auto peaks = hn::Zero(d);
  std::size_t index = 0;
  for (; index + hn::Lanes(d) <= samples.size(); index += hn::Lanes(d)) {
    peaks = hn::Max(peaks, hn::Abs(hn::LoadU(d, samples.data() + index)));
  }
  float peak = hn::GetLane(hn::MaxOfLanes(d, peaks));
  for (const float sample : samples.subspan(index)) {
    peak = std::max(peak, std::abs(sample));
  }
  return peak;
}

void interleave_stereo_kernel(const float* left, const float* right, std::size_t frame_count,
                              float* output) {
  const Floats d;
  std::size_t frame = 0;
  for (; frame + hn::Lanes(d) <= frame_count; frame += hn::Lanes(d)) {
    hn::StoreInterleaved2(hn::LoadU(d, left + frame), hn::LoadU(d, right + frame), d,
                          output + 2 * frame);
  }
  for (; frame < frame_count; ++frame) {
    output[2 * frame] = left[frame];
    output[2 * frame + 1] = right[frame];
  }
}

}  // namespace
}  // namespace fermata::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fermata::detail {

HWY_EXPORT(mix_cubic_kernel);
HWY_EXPORT(resample_cubic_kernel);
HWY_EXPORT(resample_sinc_kernel);
HWY_EXPORT(oversample_twofold_kernel);
HWY_EXPORT(mix_samples_kernel);
HWY_EXPORT(apply_biquad_kernel);
HWY_EXPORT(find_peak_kernel);
HWY_EXPORT(interleave_stereo_kernel);

void mix_cubic(const float* input, const ResampleRange& range, std::span<const MixTarget> targets,
               std::span<const float> upcoming) {
  HWY_DYNAMIC_DISPATCH(mix_cubic_kernel)(input, range, targets, upcoming);
}

void resample_cubic(const float* input, const ResampleRange& range, float* output) {
  HWY_DYNAMIC_DISPATCH(resample_cubic_kernel)(input, range, output);
}

void resample_sinc(const SincTable& table, const float* input, const ResampleRange& range,
                   float* output) {
  HWY_DYNAMIC_DISPATCH(resample_sinc_kernel)(table, input, range, output);
}

void oversample_twofold(const OversamplingFilter& filter, const float* input,
                        std::size_t frame_count, float* output) {
  HWY_DYNAMIC_DISPATCH(oversample_twofold_kernel)(filter, input, frame_count, output);
}

void mix_samples(const float* input, std::size_t frame_count, std::span<const MixTarget> targets) {
  HWY_DYNAMIC_DISPATCH(mix_samples_kernel)(input, frame_count, targets);
}

void apply_biquad(const BiquadCoefficients& filter, BiquadState& state, const float* input,
                  std::size_t frame_count, float* output) {
  HWY_DYNAMIC_DISPATCH(apply_biquad_kernel)(filter, state, input, frame_count, output);
}

float find_peak(std::span<const float> samples) {
  return HWY_DYNAMIC_DISPATCH(find_peak_kernel)(samples);
}

void interleave_stereo(const float* left, const float* right, std::size_t frame_count,
                       float* output) {
  HWY_DYNAMIC_DISPATCH(interleave_stereo_kernel)(left, right, frame_count, output);
}

}  // namespace fermata::detail
#endif
