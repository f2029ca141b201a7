// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How fast the core seals and opens packets, beside OpenSSL's bare AES-GCM on bodies of that size.
#include <fmt/format.h>
#include <openssl/evp.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "native/end.h"
#include "native/report.h"

extern "C" {
#include "transport/header.h"
}

namespace sdr::native {
namespace {

constexpr u32 kBatches = 2000;

// A batch of full packets, sealed by the core and opened again.
class Packets {
 public:
  explicit Packets(u32 body_bytes)
      : len_(body_bytes),
        count_(std::min<u32>(SDR_BATCH_PACKETS, SDR_BATCH_BYTES / (SDR_HDR_BYTES + len_))),
        bytes_(SDR_BATCH_BYTES),
        plain_(SDR_BATCH_BYTES) {
    sdr_keys_derive(&seal_.keys, &secret_, {.space = SDR_SPACE_TRANSMISSION});
    sdr_seal_hold(&seal_);
    EVP_CipherInit_ex2(bare_.get(), EVP_aes_128_gcm(), seal_.keys.body.aes, nullptr, 1, nullptr);
  }
  Packets(const Packets&) = delete;
  ~Packets() { sdr_seal_release(&seal_); }

  // In Gb/s of bodies.
  double rate(void (Packets::*work)(u32)) {
    const u64 start_ns = sdr_now_ns();
    for (u32 batch = 0; batch < kBatches; ++batch)
      for (u32 i = 0; i < count_; ++i) (this->*work)(i);
    return 8.0 * kBatches * count_ * len_ / static_cast<double>(sdr_now_ns() - start_ns);
  }

  void seal(u32 i) {
    sdr_hdr hdr{.body_len = static_cast<u16>(len_), .type = SDR_PKT_DATA};
    sdr_seal_packet(&seal_, i, packet(i), &hdr);
  }
  void open(u32 i) {
    sdr_hdr hdr{};
    sdr_bytes text = sdr_bytes_at(body(i));
    if (sdr_header_get(packet(i), &hdr) != SDR_DROP_NONE || !sdr_seal_fits(&seal_, wire(i)) ||
        sdr_open_body(&seal_, i, &hdr, &wire(i)->prefix.body_tag, &text, plain(i)) != SDR_DROP_NONE)
      fail("a packet did not open");
  }
  void bare_seal(u32 i) {
    bare(i, true, body(i));
    EVP_CIPHER_CTX_ctrl(bare_.get(), EVP_CTRL_AEAD_GET_TAG, SDR_TAG_BYTES, tag(i));
  }
  void bare_open(u32 i) { bare(i, false, plain(i)); }

 private:
  u8* packet(std::size_t i) { return &bytes_[i * (SDR_HDR_BYTES + len_)]; }
  u8* body(u32 i) { return packet(i) + SDR_HDR_BYTES; }
  u8* plain(std::size_t i) { return &plain_[i * len_]; }
  sdr_wire_hdr* wire(u32 i) { return reinterpret_cast<sdr_wire_hdr*>(packet(i)); }
  u8* tag(u32 i) { return wire(i)->prefix.body_tag.bytes; }

  void bare(u32 i, bool encrypt, u8* to) {
    const std::array<u8, SDR_NONCE_BYTES> nonce{static_cast<u8>(i)};
    int written = 0;
    EVP_CipherInit_ex2(bare_.get(), nullptr, nullptr, nonce.data(), encrypt ? 1 : 0, nullptr);
    EVP_CipherUpdate(bare_.get(), to, &written, body(i), static_cast<int>(len_));
    if (!encrypt) EVP_CIPHER_CTX_ctrl(bare_.get(), EVP_CTRL_AEAD_SET_TAG, SDR_TAG_BYTES, tag(i));
    if (EVP_CipherFinal_ex(bare_.get(), to, &written) != 1) fail("OpenSSL refused a body");
  }

  u32 len_;
  u32 count_;
  std::vector<u8> bytes_;
  std::vector<u8> plain_;
  sdr_secret secret_{.id = 1};
  sdr_seal seal_{.key_id = 1};
  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> bare_{EVP_CIPHER_CTX_new(),
                                                                        EVP_CIPHER_CTX_free};
};

// The four take turns, and the best run of each counts.
void compare(const Report& report, u32 body_bytes, int runs) {
  constexpr std::array kWork{&Packets::seal, &Packets::open, &Packets::bare_seal,
                             &Packets::bare_open};
  Packets packets(body_bytes);
  std::array<double, kWork.size()> best{};
  for (int run = 0; run < runs; ++run)
    for (std::size_t i = 0; i < best.size(); ++i)
      best.at(i) = std::max(best.at(i), packets.rate(kWork.at(i)));
  for (const std::size_t i : {0, 1}) {
    const std::string name = fmt::format("{} {} bytes", i ? "open" : "seal", body_bytes);
    report(name, "sdr_rdma", best.at(i), "Gb/s");
    report(name, "OpenSSL", best.at(i + 2), "Gb/s");
    report(name, "share", best.at(i) / best.at(i + 2), "times");
  }
}

}  // namespace
}  // namespace sdr::native

int main(int argc, char** argv) try {
  sdr::native::Report report{"sealing"};
  int runs = 9;
  CLI::App app("Times the sealing of full packets at MTU 1500 and 9000, beside OpenSSL.");
  app.add_flag("--json", report.json, "Print one JSON line for each figure");
  app.add_option("--runs", runs, "Of which the best counts")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  for (const u32 body_bytes : {1328, 8880}) sdr::native::compare(report, body_bytes, runs);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "sdr_bench_sealing: {}\n", error.what());
  return 1;
}
