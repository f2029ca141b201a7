// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Secrets, rotation, tokens and key files. The sample's fingerprints come from Python's hashlib.
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>

#include "common/encoding.h"
#include "common/text.h"
#include "sdr-rdma/config.h"
#include "sdr-rdma/key_file.h"
#include "sdr-rdma/token.h"

namespace sdr {
namespace {

constexpr char kOld[] = "ae031d99e2e535ff";
constexpr char kNew[] = "8690a0bbb556dbee";
constexpr char kOther[] = "0123456789abcdef";

std::string released() { return read_file(SDR_SOURCE_DIR "/tests/unit/tools/released.key"); }
Keyring added() { return parse_token(released()); }
Keyring only(int which) { return {{added().secrets[which]}}; }

Secret with_the_id_of(const Secret& secret) {
  for (int seed = 0;; ++seed) {
    const Secret other(fmt::format("{:032}", seed));
    if (other.id() == secret.id()) return other;
  }
}

testing::AssertionResult refuses(const std::string& cause, const std::function<void()>& work) {
  try {
    work();
    return testing::AssertionFailure() << "it was accepted";
  } catch (const Error& error) {
    const std::string text = error.what();
    // Those digits are in the sample's first key.
    if (text.find(cause) != text.npos && text.find("0a0b0c0d") == text.npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << text;
  }
}

TEST(Secret, DrawAvoidsTheIdsInUse) {
  std::vector<Secret> secrets;
  while (secrets.size() < 64) secrets.push_back(Secret::draw(secrets));
  for (const auto& each : secrets)
    EXPECT_EQ(std::ranges::count(secrets, each.id(), &Secret::id), 1);
}

TEST(Keyring, EachPassOfARotationCanBeRepeated) {
  Keyring keyring = only(0);
  const Secret next = only(1).secrets[0];
  for (int i = 0; i < 2; ++i) keyring.add(next);
  EXPECT_TRUE(keyring == added());
  for (int i = 0; i < 2; ++i) keyring.use("");
  keyring.use(kNew);
  keyring.add(next);
  EXPECT_EQ(fingerprints_of(keyring.secrets), (Fingerprints{kNew, kOld}));
  EXPECT_TRUE(parse_token(format_token(keyring)) == keyring);
  for (int i = 0; i < 2; ++i) keyring.retire("");
  keyring.retire(kOld);
  EXPECT_TRUE(keyring == only(1));
}

TEST(Keyring, FingerprintsTakeARotationBack) {
  Keyring keyring = added();
  keyring.use(kNew);
  keyring.use(kOld);
  EXPECT_TRUE(keyring == added());
  keyring.retire(kNew);
  EXPECT_TRUE(keyring == only(0));
}

TEST(Keyring, RefusesAStepOutOfTurn) {
  Keyring one = only(0);
  EXPECT_TRUE(refuses("no second key", [&] { one.use(""); }));
  EXPECT_TRUE(refuses("there is no key", [&] { one.use(kNew); }));
  EXPECT_TRUE(refuses("in use", [&] { one.retire(kOld); }));
  EXPECT_TRUE(refuses("same id", [&] { one.add(with_the_id_of(one.secrets[0])); }));
  EXPECT_TRUE(one == only(0));
  Keyring two = added();
  EXPECT_TRUE(refuses("two keys already", [&] { two.add(Secret::draw()); }));
  EXPECT_TRUE(refuses("not in use yet", [&] { two.retire(""); }));
  EXPECT_TRUE(refuses("in use", [&] { two.retire(kOld); }));
  EXPECT_TRUE(refuses("there is no key", [&] { two.retire(kOther); }));
  EXPECT_TRUE(refuses("there is no key", [&] { two.use(kOther); }));
  EXPECT_TRUE(two == added());
}

TEST(Token, ReadsAndWritesTheReleasedVersion) {
  const Keyring keyring = added();
  EXPECT_EQ(keyring.stage, Keyring::kAdded);
  EXPECT_EQ(fingerprints_of(keyring.secrets), (Fingerprints{kOld, kNew}));
  EXPECT_EQ(keyring.secrets[0].id(), 175U);
  EXPECT_EQ(format_token(keyring), released());
}

TEST(Token, SpacingAndEncodingDoNotMatter) {
  const std::string line(trim(released()));
  std::string wrapped;
  std::string capitals;
  std::string utf16 = "\xff\xfe";
  for (std::size_t at = 0; at < line.size(); at += 5) wrapped += line.substr(at, 5) + " \r\n\t";
  for (const char c : line) {
    capitals += static_cast<char>(std::toupper(c));
    utf16 += {c, '\0'};
  }
  for (const auto& text : {line, "\xef\xbb\xbf" + line + "\r\n", "\n\n  " + line + "  \n\n",
                           "\u00a0" + line, wrapped, capitals, utf16}) {
    EXPECT_TRUE(parse_token(text) == added()) << text;
  }
}

TEST(Token, FindsEveryCutAndEveryChangedCharacter) {
  const std::string line(trim(released()));
  for (std::size_t at = 1; at < line.size(); ++at) {
    EXPECT_TRUE(refuses("cut short", [&] { parse_token(line.substr(0, at)); })) << at;
    for (const char c : {'0', '1', 'x', ':', '\0'}) {
      std::string text = line;
      if (std::exchange(text[at], c) == c) continue;
      EXPECT_TRUE(refuses("it ", [&] { parse_token(text); })) << at;
    }
  }
}

TEST(Token, NamesTheCause) {
  const Secret secret = only(0).secrets[0];
  const std::pair<std::string, std::string> cases[] = {
      {" \r\n", "empty"},
      {released().substr(14), "does not start with 'sdrkey'"},
      {"sdrkey2" + released().substr(7), "unknown version"},
      {"sdrkey10" + released().substr(7), "unknown version"},
      {"sdrkey1:other" + released().substr(13), "unknown stage"},
      {released().replace(14, 1, "f"), "does not match its fingerprint"},
      {released().replace(14, 1, "-"), "not hexadecimal"},
      {released() + released(), "more text follows"},
      {released() + std::string(kMaxTokenBytes, ' '), "too large"},
      {format_token({{secret, with_the_id_of(secret)}, Keyring::kUsed}), "same id"},
  };
  for (const auto& each : cases)
    EXPECT_TRUE(refuses(each.second, [&] { parse_token(each.first); }));
}

TEST(Token, IsRecognisedInAnArgument) {
  for (const auto& word : {released(), "--device=" + released(), released().substr(0, 40),
                           released().substr(14, 64)}) {
    EXPECT_TRUE(resembles_token(word)) << word;
  }
  for (const char* word : {kOld, "sdrkey0", "fd00::1", "/etc/sdrkey1.conf", "paths=2 ec_k=8"}) {
    EXPECT_FALSE(resembles_token(word)) << word;
  }
}

class KeyFile : public testing::Test {
 protected:
  void SetUp() override {
    folder_ = testing::TempDir() + "sdr-keys-XXXXXX";
    ASSERT_TRUE(mkdtemp(folder_.data()));
    path_ = folder_ + "/keys/sdr0";
    write_key_file(path_, added());
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::optional<Keyring> read() const { return read_key_file(path_, geteuid()); }
  testing::AssertionResult is_refused(const std::string& cause) const {
    return refuses(path_ + " is refused: " + cause, [&] { read(); });
  }

  std::string folder_;
  std::string path_;
};

TEST_F(KeyFile, IsPrivateWhateverWasThereBefore) {
  const std::string draft = folder_ + "/keys/.sdr0.new";
  std::ofstream(draft) << "left by a crash";
  chmod(path_.c_str(), 0666);
  const mode_t mask = umask(0);
  write_key_file(path_, only(1));
  umask(mask);
  EXPECT_TRUE(read() == only(1));
  EXPECT_FALSE(exists(draft));
}

TEST_F(KeyFile, MayBeMissing) {
  for (int i = 0; i < 2; ++i) remove_key_file(path_);
  EXPECT_FALSE(read());
}

TEST_F(KeyFile, RefusesAnotherOwnerAndAnyAccessByOthers) {
  EXPECT_TRUE(refuses("does not belong to root\nRun 'sudo chown root " + path_,
                      [&] { read_key_file(path_, geteuid() + 1); }));
  for (const mode_t mode : {0640, 0604, 0620, 0601}) {
    chmod(path_.c_str(), mode);
    EXPECT_TRUE(is_refused(
        fmt::format("others have access to it (mode {:o})\nRun 'sudo chmod 600 {}", mode, path_)));
  }
  chmod(path_.c_str(), 0400);
  EXPECT_TRUE(read() == added());
}

TEST_F(KeyFile, RefusesBadContents) {
  std::filesystem::resize_file(path_, 1 << 30);
  EXPECT_TRUE(is_refused("it is too large"));
  std::filesystem::resize_file(path_, 50);
  EXPECT_TRUE(is_refused("it is cut short\nPipe a peer's"));
  std::filesystem::resize_file(path_, 0);
  EXPECT_TRUE(is_refused("it is empty"));
}

TEST_F(KeyFile, RefusesWhatIsNoRegularFile) {
  remove_key_file(path_);
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  EXPECT_TRUE(is_refused("it is not a regular file"));
  remove_key_file(path_);
  std::filesystem::create_symlink("nowhere", path_);
  EXPECT_TRUE(is_refused("it is not a regular file"));
  remove_key_file(path_);
  std::filesystem::create_directory(path_);
  EXPECT_TRUE(is_refused("it is not a regular file"));
  EXPECT_TRUE(refuses("cannot write", [&] { write_key_file(path_, added()); }));
  EXPECT_FALSE(exists(folder_ + "/keys/.sdr0.new"));
}

TEST(KeyPath, ADeviceNameStaysInTheFolder) {
  EXPECT_EQ(key_path("sdr0"), "/etc/sdr-rdma.key.d/sdr0");
  for (const char* name : {"", "..", "../shadow", "a/b", ".sdr0.new", "sdr0~"}) {
    EXPECT_FALSE(is_device_name(name)) << name;
  }
}

TEST(Remedy, AUsersTextStaysOneWord) {
  EXPECT_EQ(shell_word("fe80::1%eth0"), "fe80::1%eth0");
  EXPECT_EQ(shell_word("a b;$(c)'\n"), R"(a\ b\;\$\(c\)\'$'\n')");
  EXPECT_EQ(shell_word("\xc3\xa9"), "\xc3\xa9");
  EXPECT_EQ(shell_word("\x1b\xff\\x41"), R"($'\033'$'\377'$'\134'x41)");
}

}  // namespace
}  // namespace sdr
