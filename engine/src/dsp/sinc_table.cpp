#include "engine/src/dsp/sinc_table.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

namespace fermata::detail {

namespace {

/// Up to this step, aliases of a filter that passes the whole input stay above 0.8 of the output's
/// Nyquist frequency.
constexpr double max_full_band_step = 1.2;
/// The ratio between the cutoffs of neighbouring tables.
constexpr double cutoff_ratio = 1.1;
constexpr double full_band_tap_count = 24;
constexpr double kaiser_beta = 7.6;

/// By its power series, since libc++ has no `std::cyl_bessel_i`.
double compute_bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-9 * sum; ++k) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

/// The taps for an output that is `phase` frames past the last tap of the first half. `scale` is
/// the input's Nyquist frequency over the cutoff.
void compute_row(double scale, double phase, std::span<float> row) {
  const double half_width = full_band_tap_count * scale / 2;
  for (std::size_t tap = 0; tap < row.size(); ++tap) {
    const double offset =
        static_cast<double>(tap + 1) - static_cast<double>(row.size()) / 2 - phase;
    const double angle = std::numbers::pi * offset / scale;
    const double radius = offset / half_width;
    const double window = std::abs(radius) >= 1
                              ? 0.0
                              : compute_bessel_i0(kaiser_beta * std::sqrt(1 - radius * radius)) - 1;
    row[tap] = static_cast<float>(window * (angle == 0 ? 1.0 : std::sin(angle) / angle));
  }
  const auto sum = static_cast<float>(std::accumulate(row.begin(), row.end(), 0.0));
  for (float& tap : row) {
    tap /= sum;
  }
}

SincTable make_table(double scale) {
  constexpr double full_band_phase_count = 64;
  SincTable table{static_cast<std::size_t>(std::ceil(full_band_tap_count * scale / 8)) * 8,
                  static_cast<std::size_t>(std::ceil(full_band_phase_count / scale))};
  std::vector<float> row(table.tap_count);
  std::vector<float> next_row(table.tap_count);
  compute_row(scale, 0, next_row);
  for (std::size_t index = 1; index <= table.phase_count; ++index) {
    row.swap(next_row);
    compute_row(scale, static_cast<double>(index) / static_cast<double>(table.phase_count),
                next_row);
    table.rows.insert(table.rows.end(), row.begin(), row.end());
    for (std::size_t tap = 0; tap < table.tap_count; ++tap) {
      table.rows.push_back(next_row[tap] - row[tap]);
    }
  }
  return table;
}

/// The full-band filter, followed by the inverse of the spline's own low-pass, whose impulse
/// response is a geometric series to each side.
OversamplingFilter make_oversampling_filter() {
  const double pole = (std::sqrt(105.0) - 13) / 8;
  OversamplingFilter filter{};
  std::vector<float> row(filter.size());
  for (std::size_t phase = 0; phase < 2; ++phase) {
    for (int shift = -9; shift <= 9; ++shift) {
      compute_row(1, (static_cast<double>(phase) + shift) / 2, row);
      const auto weight =
          static_cast<float>((1 - pole) / (1 + pole) * std::pow(pole, std::abs(shift)));
      for (std::size_t tap = 0; tap < row.size(); ++tap) {
        filter.at(tap).at(phase) += weight * row[tap];
      }
    }
  }
  return filter;
}

struct SincTables {
  SincTables() {
    by_step.push_back(make_table(1));
    max_steps.push_back(max_full_band_step);
    while (max_steps.back() < max_resample_step) {
      max_steps.push_back(max_steps.back() * cutoff_ratio);
      by_step.push_back(make_table(max_steps.back()));
    }
  }

  OversamplingFilter oversampling = make_oversampling_filter();
  std::vector<SincTable> by_step;
  std::vector<double> max_steps;
};

const SincTables& get_tables() {
  // Never destroyed, since a game's static engine may still be rendering at exit.
  static const auto* const tables = new SincTables;
  return *tables;
}

}  // namespace

const OversamplingFilter& get_oversampling_filter() { return get_tables().oversampling; }

const SincTable& get_sinc_table(double step) {
  const SincTables& tables = get_tables();
  const auto index = static_cast<std::size_t>(std::ranges::lower_bound(tables.max_steps, step) -
                                              tables.max_steps.begin());
  return tables.by_step[std::min(index, tables.by_step.size() - 1)];
}

void prepare_sinc_tables() { get_tables(); }

}  // namespace fermata::detail
