// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Times the module's codecs in user space, beside the ISA-L that the dynamic linker finds.
#include <dlfcn.h>
#include <fmt/format.h>
#include <isa-l.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" {
#include "ec/codec.h"
#include "ec/odds.h"
#include "kunit/codec_whole.h"
}

namespace {

using Clock = std::chrono::steady_clock;
using Work = std::function<void()>;

// Buffers laid end to end, each starting on a cache line.
class Buffers {
 public:
  Buffers(u32 count, u32 len) : len_(len), lines_(size_t{count} * lines_each()) {
    for (size_t i = 0; i < count; i++) pointers_.push_back(lines_[i * lines_each()].bytes.data());
  }
  u8** get() { return pointers_.data(); }
  u8* operator[](size_t i) { return pointers_[i]; }
  void zero() {
    for (u8* buffer : pointers_) std::fill_n(buffer, len_, 0);
  }

 private:
  struct alignas(64) Line {
    std::array<u8, 64> bytes;
  };
  [[nodiscard]] size_t lines_each() const { return (len_ + sizeof(Line) - 1) / sizeof(Line); }

  u32 len_;
  std::vector<Line> lines_;
  std::vector<u8*> pointers_;
};

// One group, which both libraries code in the same memory. Each decoding loses another m of
// its data shards.
class Group {
 public:
  Group(u32 k, u32 m, u32 len)
      : k_(k), m_(m), len_(len), data_(k, len), parity_(m, len), out_(m, len) {
    std::mt19937 random(k + m + len);
    for (u32 i = 0; i < k; i++) {
      std::generate_n(data_[i], len, std::ref(random));
      sent_.push_back({data_[i], len});
    }
    std::vector<u32> all(k);
    std::iota(all.begin(), all.end(), 0);
    one_of_each_.assign(all.begin(), all.begin() + m);
    for (auto& lost : patterns_) std::ranges::sample(all, std::back_inserter(lost), m, random);
    for (u32 j = 0; j < m; j++) {
      classes_.emplace_back();
      for (u32 i = j; i < k; i += m) classes_.back().push_back(data_[i]);
      classes_.back().push_back(parity_[j]);
      for (u32 i = 0; i < k; i++)
        matrix_.push_back(gf_mul(SDR_EC_MAX_K ^ i, gf_inv((SDR_EC_MAX_K + j) ^ i)));
    }
    ec_init_tables(int(k), int(m), matrix_.data(), encode_tables_.data());
  }

  void encode(sdr_code code) { codec_encode(code, sent_.data(), k_, parity_.get(), m_, len_); }

  void decode(sdr_code code) {
    received_ = sent_;
    for (const u32 i : next_losses(code)) received_[i].data = nullptr;
    std::array<u8, SDR_EC_MAX_M> rebuilt{};
    codec_decode(code, received_.data(), k_, parity_.get(), m_, len_, out_.get(), rebuilt.data(),
                 scratch_.get());
  }

  void isal_encode() {
    ec_encode_data(int(len_), int(k_), int(m_), encode_tables_.data(), data_.get(), parity_.get());
  }

  void isal_xor() {
    for (auto& members : classes_) xor_gen(int(members.size()), int(len_), members.data());
  }

  // The cheap way to ISA-L's tables for a loss pattern: it inverts m x m, and not k x k.
  void isal_prepare_decode() {
    const std::vector<u32>& lost = next_losses(SDR_CODE_MDS);
    survivors_.assign(data_.get(), data_.get() + k_);
    for (size_t j = 0; j < m_; j++) {
      survivors_[lost[j]] = parity_[j];
      for (size_t i = 0; i < m_; i++) square_[j * m_ + i] = matrix_[j * k_ + lost[i]];
    }
    if (gf_invert_matrix(square_.data(), inverse_.data(), int(m_)) != 0) {
      throw std::runtime_error("the matrix is singular");
    }
    ec_init_tables(int(m_), int(m_), inverse_.data(), decode_tables_.data());
    std::array<u8*, SDR_EC_MAX_M> in{};
    std::array<u8*, SDR_EC_MAX_M> out{};
    for (size_t j = 0; j < m_; j++) {
      in.at(j) = &matrix_[j * k_];
      out.at(j) = &decode_matrix_[j * k_];
    }
    ec_encode_data(int(k_), int(m_), int(m_), decode_tables_.data(), in.data(), out.data());
    for (size_t j = 0; j < m_; j++)
      for (size_t i = 0; i < m_; i++) out.at(j)[lost[i]] = inverse_[j * m_ + i];
    ec_init_tables(int(k_), int(m_), decode_matrix_.data(), decode_tables_.data());
  }

  void isal_decode() {
    ec_encode_data(int(len_), int(k_), int(m_), decode_tables_.data(), survivors_.data(),
                   out_.get());
  }

  // Guards against timing a decoder that does not decode.
  void verify(const Work& decoder) {
    out_.zero();
    decoder();
    for (u32 i = 0; i < m_; i++) {
      if (!std::equal(out_[i], out_[i] + len_, data_[lost_->at(i)])) {
        throw std::runtime_error("a shard was rebuilt wrongly");
      }
    }
  }

 private:
  static constexpr size_t kTableBytes = 32;  // ISA-L's, for each coefficient

  // XOR can lose only one of each class.
  const std::vector<u32>& next_losses(sdr_code code) {
    lost_ = code == SDR_CODE_XOR ? &one_of_each_ : &patterns_.at(turn_++ % patterns_.size());
    return *lost_;
  }

  std::array<std::vector<u32>, 64> patterns_;
  std::vector<u32> one_of_each_;
  const std::vector<u32>* lost_ = nullptr;
  size_t turn_ = 0;
  u32 k_, m_, len_;
  Buffers data_, parity_, out_;
  std::vector<sdr_shard> sent_, received_;
  std::vector<u8*> survivors_;
  std::vector<std::vector<void*>> classes_;
  std::vector<u8> matrix_;
  std::vector<u8> square_ = std::vector<u8>(size_t{m_} * m_);
  std::vector<u8> inverse_ = square_;
  std::vector<u8> decode_matrix_ = std::vector<u8>(size_t{k_} * m_);
  std::vector<u8> encode_tables_ = std::vector<u8>(kTableBytes * k_ * m_);
  std::vector<u8> decode_tables_ = encode_tables_;
  std::unique_ptr<sdr_codec_scratch> scratch_ = std::make_unique<sdr_codec_scratch>();
};

double time_ns(const Work& work, int calls) {
  const auto start = Clock::now();
  for (int i = 0; i < calls; i++) work();
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count() / calls;
}

// Nanoseconds a call, for each contestant. They take turns at short runs and the best run counts,
// which leaves out what else the machine was doing.
std::vector<double> race(const std::vector<Work>& contestants, int rounds) {
  constexpr double kRunNs = 200'000;
  std::vector<double> best(contestants.size(), std::numeric_limits<double>::infinity());
  for (int round = 0; round <= rounds; round++) {
    for (size_t i = 0; i < contestants.size(); i++) {
      contestants[i]();
      best[i] = std::min(best[i], time_ns(contestants[i], 1 + int(kRunNs / best[i])));
    }
  }
  return best;
}

// ISA-L's file is named libisal.so.MAJOR.0.MINOR.
std::string isal_name() {
  Dl_info info{};
  if (dladdr(dlsym(RTLD_NEXT, "gf_inv"), &info) == 0) return "ISA-L";
  return "ISA-L 2" + std::filesystem::canonical(info.dli_fname).extension().string();
}

class Bench {
 public:
  Bench(bool json, int rounds) : json_(json), rounds_(rounds) {}

  void run() {
    if (!json_) {
      fmt::print("{:<48}{:>20}{:>12}{:>7}\n", "user space, one core", ours_, isal_, "ratio");
    }
    for (const auto& [k, m] : {std::pair{8U, 4U}, {32U, 4U}, {32U, 8U}, {128U, 16U}}) {
      for (const u32 len : {1408U, 8896U}) shape(k, m, len);
    }
    group_of_20();
    odds();
  }

 private:
  void shape(u32 k, u32 m, u32 len) {
    Group group(k, m, len);
    const auto label = fmt::format("({},{}) {} B", k, m, len);
    const double bits = 8.0 * k * len;

    const Work xor_decode = [&] { group.decode(SDR_CODE_XOR); };
    const Work decode = [&] { group.decode(SDR_CODE_MDS); };
    const Work isal_decode = [&] {
      group.isal_prepare_decode();
      group.isal_decode();
    };
    const auto encoding =
        race({[&] { group.encode(SDR_CODE_MDS); }, [&] { group.isal_encode(); }}, rounds_);
    // A race of its own, since heavy vector work slows the clock for whatever comes next.
    const auto summing =
        race({[&] { group.encode(SDR_CODE_XOR); }, [&] { group.isal_xor(); }}, rounds_);
    group.verify(xor_decode);
    group.encode(SDR_CODE_MDS);
    group.verify(decode);
    group.verify(isal_decode);
    const auto decoding = race({decode, isal_decode}, rounds_);

    compare("MDS encode " + label, bits / encoding[0], bits / encoding[1]);
    compare("MDS decode " + label, bits / decoding[0], bits / decoding[1]);
    compare("XOR encode " + label, bits / summing[0], bits / summing[1]);
    if (k == 32 && m == 8) {
      report("XOR cost against MDS " + label, 100 * summing[0] / encoding[0], "%");
    }
  }

  // The largest batch of small messages, which loses all that it can.
  void group_of_20() {
    Group group(20, 4, 8896);
    const Work work = [&] {
      group.encode(SDR_CODE_MDS);
      group.decode(SDR_CODE_MDS);
    };
    group.verify(work);
    report("encode and decode a group (20,4) 8896 B", race({work}, rounds_)[0] / 1000, "us");
  }

  void odds() {
    const Work work = [] { sdr_odds_mds_parity(SDR_EC_MAX_K, 50'000, 64, 1000); };
    report("choose the parity for the largest group", race({work}, rounds_)[0] / 1000, "us");
  }

  void compare(const std::string& name, double ours, double isal) const {
    if (json_) {
      print_json(name, ours_, ours, "Gb/s");
      print_json(name, isal_, isal, "Gb/s");
    } else {
      fmt::print("{:<48}{:>15.1f} Gb/s{:>7.1f} Gb/s{:>7.2f}\n", name, ours, isal, ours / isal);
    }
  }

  void report(const std::string& name, double value, const char* unit) const {
    if (json_) {
      print_json(name, ours_, value, unit);
    } else {
      fmt::print("{:<48}{:>15.1f} {}\n", name, value, unit);
    }
  }

  static void print_json(const std::string& name, const std::string& peer, double value,
                         const char* unit) {
    const nlohmann::ordered_json line = {{"bench", "codec"}, {"case", name},
                                         {"peer", peer},     {"value", value},
                                         {"unit", unit},     {"where", "user space"}};
    fmt::print("{}\n", line.dump());
  }

  bool json_;
  int rounds_;
  std::string ours_ = fmt::format("sdr_rdma {}", sdr_codec_name());
  std::string isal_ = isal_name();
};

}  // namespace

int main(int argc, char** argv) try {
  sdr_codec_init();
  std::vector<std::string> codecs;
  while (const char* name = sdr_codec_available(codecs.size())) codecs.emplace_back(name);

  bool json = false;
  int rounds = 100;
  std::string codec = codecs.front();
  CLI::App app("Times the erasure codecs beside ISA-L. LD_LIBRARY_PATH selects another ISA-L.");
  app.add_flag("--json", json, "Print one JSON line for each figure");
  app.add_option("--rounds", rounds, "Runs of which the best counts")->check(CLI::PositiveNumber);
  app.add_option("--codec", codec, "Implementation to time")->check(CLI::IsMember(codecs));
  CLI11_PARSE(app, argc, argv);

  sdr_codec_select(codec.c_str());
  Bench(json, rounds).run();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "sdr_bench_codec: {}\n", error.what());
  return 1;
}
