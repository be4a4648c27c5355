// Each workload as a plain loop: one thread, fixed sizes, and no check for overflow or bad input.
// usage: bench_loops WORKLOAD, in the folder of the benchmark's inputs.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

using Pair = std::array<int, 2>;
constexpr std::size_t batch = 4096;

template <class T>
std::span<const T> mapped(const char* path) {
  const int file = ::open(path, O_RDONLY);
  const auto size = static_cast<std::size_t>(::lseek(file, 0, SEEK_END));
  return {static_cast<const T*>(::mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0)),
          size / sizeof(T)};
}

template <class T, std::size_t count>
std::array<T, count> taps(const char* path) {
  std::array<T, count> values{};
  std::ifstream file(path);
  for (T& value : values) file >> value;
  return values;
}

/// Stores records `first` up to `end`. `fill(n, count, out)` makes up to a batch of them, from record n on.
template <class Record>
void store_batches(std::size_t first, std::size_t end, auto fill) {
  std::ofstream file("result");
  std::array<Record, batch> out{};
  for (std::size_t n = first; n < end; n += batch) {
    const std::size_t count = std::min(batch, end - n);
    fill(n, count, out.data());
    file.write(reinterpret_cast<const char*>(out.data()), count * sizeof(Record));
  }
}

/// Stores `record(n)` for each n, in order.
void store(std::size_t first, std::size_t end, auto record) {
  store_batches<decltype(record(first))>(first, end, [&](std::size_t n, std::size_t count, auto* out) {
    for (std::size_t i = 0; i < count; ++i) out[i] = record(n + i);
  });
}

/// `x` is the newest input of the first result.
template <std::size_t step = 1, class T, std::size_t length>
void filter(const T* x, const std::array<T, length>& weights, std::size_t count, T* __restrict out) {
  std::fill_n(out, count, 0);
  for (std::size_t k = 0; k < length; ++k)
    for (std::size_t i = 0; i < count; ++i) out[i] += (x - k)[i * step] * weights[k];
}

/// `x` is the oldest input of the first result.
template <int width>
void moving_mean(const int* x, std::size_t count, int* __restrict out) {
  int sum = 0;
  for (int k = 0; k < width - 1; ++k) sum += x[k];
  for (std::size_t i = 0; i < count; sum -= x[i++]) out[i] = sum += x[i + width - 1];
  for (std::size_t i = 0; i < count; ++i) out[i] /= width;
}

void project() {
  const auto ecg = mapped<Pair>("ecg.bin");
  store(0, ecg.size(), [=](std::size_t n) {
    const auto [a, b] = ecg[n];
    return std::array{(a - 1024) * 5, (b - 1024) * 5, a - b};
  });
}

template <std::size_t step>
void low_pass() {
  const auto ecg = mapped<Pair>("ecg.bin");
  const auto weights = taps<double, 64>("lowpass.txt");
  std::vector<double> x(batch * step + 63);
  store_batches<double>((63 + step - 1) / step, (ecg.size() + step - 1) / step,
                        [&](std::size_t n, std::size_t count, double* out) {
                          for (std::size_t i = 0; i < (count - 1) * step + 64; ++i) x[i] = ecg[n * step - 63 + i][0];
                          filter<step>(&x[63], weights, count, out);
                        });
}

void qrs() {
  constexpr std::size_t history = 24 + 4 + 29 + 179;
  const auto ecg = mapped<Pair>("ecg.bin");
  const auto band_taps = taps<int, 25>("bandpass.txt");
  const auto slope_taps = taps<int, 5>("slope.txt");
  std::vector<int> x(batch + history);
  std::vector<int> y(batch + history);
  store_batches<int>(history, ecg.size(), [&](std::size_t n, std::size_t count, int* out) {
    for (std::size_t i = 0; i < count + history; ++i) x[i] = ecg[n - history + i][0];
    filter(&x[24], band_taps, count + history - 24, y.data());
    for (int& value : y) value /= 1000;
    filter(&y[4], slope_taps, count + history - 28, x.data());
    for (int& value : x) value = value * value / 10;
    moving_mean<30>(x.data(), count + 179, y.data());
    moving_mean<180>(y.data(), count, out);
    for (std::size_t i = 0; i < count; ++i) out[i] = y[i + 179] - 2 * out[i];
  });
}

/// Van Herk's method: a window is the end of one chunk and the start of the next.
void rolling() {
  constexpr int width = 1000;
  const auto ecg = mapped<Pair>("ecg.bin");
  std::array<Pair, width> ends{};
  Pair start{};
  int sum = 0;
  int used = width;
  for (int k = 0; k < width - 1; ++k) sum += ecg[k][0];
  const auto joined = [](Pair extremes, int low, int high) {
    return Pair{std::min(extremes[0], low), std::max(extremes[1], high)};
  };
  store(width - 1, ecg.size(), [&](std::size_t n) {
    const Pair* const window = &ecg[n + 1 - width];
    if (used == width) {
      start = ends[width - 1] = {INT32_MAX, INT32_MIN};
      for (int k = width - 2; k >= 0; --k) ends[k] = joined(ends[k + 1], window[k][0], window[k][0]);
      used = 0;
    }
    start = joined(start, ecg[n][0], ecg[n][0]);
    const auto [low, high] = joined(ends[used++], start[0], start[1]);
    const int total = sum + ecg[n][0];
    sum = total - window[0][0];
    return std::array{low, high, total / width};
  });
}

void interleave() {
  const int* fast = mapped<int>("fast.bin").data();
  const auto slow_channel = mapped<int>("slow.bin");
  const int* slow = slow_channel.data();
  int phase = 0;
  store(0, slow_channel.size() / 147 * 307, [&](std::size_t) {
    phase += 160;
    if (phase < 307) return *slow++;
    phase -= 307;
    return *fast++;
  });
}

void channels() {
  constexpr std::size_t width = 32;
  const auto array = mapped<std::array<int, 64>>("array.bin");
  std::array<std::ofstream, 64> files;
  for (std::size_t c = 0; c < 64; ++c) files[c].open("result$" + std::to_string(c));
  std::vector<int> x(batch + width);
  std::vector<int> out(batch);
  for (std::size_t n = width - 1; n < array.size(); n += batch) {
    const std::size_t count = std::min(batch, array.size() - n);
    for (std::size_t c = 0; c < 64; ++c) {
      for (std::size_t i = 0; i < count + width - 1; ++i) x[i] = array[n + 1 - width + i][c];
      moving_mean<width>(x.data(), count, out.data());
      for (std::size_t i = 0; i < count; ++i) out[i] = (x[i + width - 1] - out[i]) * 5;
      files[c].write(reinterpret_cast<const char*>(out.data()), count * sizeof(int));
    }
  }
}

void nulls() {
  constexpr std::int16_t missing = INT16_MIN;
  const auto ecg = mapped<std::array<std::int16_t, 2>>("gaps.dat");
  int sum = 0;
  int count = 0;
  const auto take = [&](std::size_t n, int sign) {
    sum += ecg[n][0] == missing ? 0 : sign * ecg[n][0];
    count += ecg[n][0] == missing ? 0 : sign;
  };
  for (std::size_t n = 0; n < 49; ++n) take(n, 1);
  store(49, ecg.size(), [&](std::size_t n) {
    const auto [a, b] = ecg[n];
    take(n, 1);
    const Pair record{a == missing || b == missing ? 0 : (a - b) * 5, count == 0 ? 0 : sum / count};
    take(n - 49, -1);
    return record;
  });
}

void floats() {
  const auto motion = mapped<std::array<float, 2>>("motion.bin");
  store(0, motion.size(), [=](std::size_t n) {
    const auto [x, y] = motion[n];
    return std::array{std::sqrt(x * x + y * y), std::abs(x - y) * 0.5F};
  });
}

void parse(const char* path, std::size_t header_lines) {
  const auto text = mapped<char>(path);
  const char* at = text.data();
  const char* const end = at + text.size();
  for (std::size_t line = 0; line < header_lines; ++line) at = std::find(at, end, '\n') + 1;
  store(0, std::count(at, end, '\n'), [&](std::size_t) {
    Pair values{};
    for (int& value : values) at = std::from_chars(at, end, value).ptr + 1;
    return values[0] - values[1];
  });
}

void print() {
  constexpr std::size_t longest_line = 48;
  const auto ecg = mapped<Pair>("ecg.bin");
  std::ofstream file("result");
  file << "index,x,y\n";
  std::vector<char> text(batch * longest_line);
  for (std::size_t first = 0; first < ecg.size(); first += batch) {
    char* at = text.data();
    const auto put = [&](auto value, char after) {
      at = std::to_chars(at, at + 20, value).ptr;
      *at++ = after;
    };
    for (std::size_t n = first; n < std::min(first + batch, ecg.size()); ++n) {
      put(n, ',');
      put((ecg[n][0] - 1024) * 5, ',');
      put(ecg[n][0] - ecg[n][1], '\n');
    }
    file.write(text.data(), at - text.data());
  }
}

} // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> workloads{{"project", project},
                                                               {"fir", low_pass<1>},
                                                               {"qrs", qrs},
                                                               {"rolling", rolling},
                                                               {"interleave", interleave},
                                                               {"channels", channels},
                                                               {"decimate", low_pass<8>},
                                                               {"nulls", nulls},
                                                               {"floats", floats},
                                                               {"text", [] { parse("ecg.txt", 0); }},
                                                               {"csv", [] { parse("ecg.csv", 1); }},
                                                               {"print", print}};
  if (argc != 2 || !workloads.contains(argv[1])) {
    std::fputs("usage: bench_loops WORKLOAD\n", stderr);
    return 2;
  }
  workloads.at(argv[1])();
}
