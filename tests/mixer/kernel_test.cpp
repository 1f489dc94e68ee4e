#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numbers>

#include "engine/src/base/random.hpp"
#include "engine/src/dsp/resampler.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/signals.hpp"

namespace fermata::detail {
namespace {

using test::run_on_each_instruction_set;
using test::Samples;

double interpolate_catmull_rom(const Samples& input, double position) {
  const auto index = static_cast<std::size_t>(position);
  const double t = position - std::floor(position);
  const std::array<double, 4> p{input[index], input[index + 1], input[index + 2], input[index + 3]};
  return p[1] +
         t / 2 *
             (p[2] - p[0] +
              t * (2 * p[0] - 5 * p[1] + 4 * p[2] - p[3] + t * (3 * (p[1] - p[2]) + p[3] - p[0])));
}

void expect_cubic_reference(const Samples& noise, const ResampleRange& range) {
  Samples ramped_output(range.frame_count + kernel_padding, 1.0F);
  Samples unity_output(range.frame_count + kernel_padding, 0.0F);
  // The input has the minimum allowed length, so that a sanitizer detects any overread.
  const std::size_t input_count =
      Resampler{ResampleQuality::cubic, range.phase, range.step}.count_input_frames(
          range.frame_count);
  const Samples input(noise.begin(),
                      noise.begin() + static_cast<std::ptrdiff_t>(input_count + kernel_padding));
  mix_cubic(input.data(), range,
            std::array{MixTarget{ramped_output.data(), 0.25F, 0.005F},
                       MixTarget{unity_output.data(), 1.0F, 0.0F}},
            input);
  for (std::size_t index = 0; index < unity_output.size(); ++index) {
    const auto frame = static_cast<double>(index);
    const double expected =
        index < range.frame_count
            ? interpolate_catmull_rom(noise, 1 + range.phase + frame * range.step)
            : 0.0;
    ASSERT_NEAR(unity_output[index], expected, 2e-5)
        << "step " << range.step << ", frame " << index;
    ASSERT_NEAR(ramped_output[index], 1 + expected * (0.25 + 0.005 * frame), 2e-5)
        << "step " << range.step;
  }
}

TEST(MixKernels, CubicMatchesAScalarReferenceAtEveryStep) {
  const Samples noise = test::make_noise(0.1);
  run_on_each_instruction_set([&] {
    Random random{1};
    for (int thousandths = 1; thousandths <= 1250; thousandths += 3) {
      expect_cubic_reference(noise, {static_cast<double>(random.next_float(0, 0.999F)),
                                     thousandths / 1000.0, 1 + random.next_index(100)});
    }
    for (const double step : {0.999999, 1.0, 1.000001, 1.25}) {
      expect_cubic_reference(noise, {1e-9, step, 64});
      expect_cubic_reference(noise, {0.9999999, step, 64});
    }
  });
}

TEST(MixKernels, EachResamplerReproducesASineWithNoDelay) {
  constexpr double radians_per_frame = 0.02;
  Samples input(4'000);
  for (std::size_t frame = 0; frame < input.size(); ++frame) {
    input[frame] = static_cast<float>(std::sin(radians_per_frame * static_cast<double>(frame)));
  }
  run_on_each_instruction_set([&] {
    for (const auto quality : {ResampleQuality::cubic, ResampleQuality::sinc}) {
      for (const double step : {0.1, 0.91875, 1.0, 1.19, 1.3, 2.0, 3.7, 10.0}) {
        constexpr double position = 200.3;
        constexpr std::size_t frame_count = 203;
        const Resampler resampler{quality, position, step};
        Samples output(frame_count + kernel_padding);
        resampler.resample(input.data() + resampler.get_first_frame(), frame_count, output.data());
        for (std::size_t frame = 0; frame < frame_count; ++frame) {
          ASSERT_NEAR(output[frame],
                      std::sin(radians_per_frame * (position + step * static_cast<double>(frame))),
                      3e-4)
              << step;
        }
      }
    }
  });
}

TEST(MixKernels, TheBiquadMatchesAScalarReferenceAcrossBlocks) {
  const Samples input = test::make_noise(0.02);
  run_on_each_instruction_set([&] {
    for (const float gain_hf : {0.001F, 0.1F, 0.9F}) {
      const BiquadCoefficients filter = HighShelfDesigner{48'000}.design_filter(gain_hf);
      Samples output = input;
      BiquadState state;
      for (std::size_t first_frame = 0, frame_count = 1; first_frame + frame_count <= input.size();
           first_frame += frame_count, frame_count += 7) {
        BiquadState reference = state;
        apply_biquad(filter, state, &output[first_frame], frame_count, &output[first_frame]);
        for (std::size_t frame = first_frame; frame < first_frame + frame_count; ++frame) {
          ASSERT_NEAR(output[frame], filter_sample(filter, reference, input[frame]), 2e-5)
              << gain_hf;
        }
      }
    }
  });
}

}  // namespace
}  // namespace fermata::detail
