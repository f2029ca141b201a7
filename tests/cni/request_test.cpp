// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Runs the CNI plugin as a runtime does. No request here names a pod's namespace, so none gets as
// far as the module; tests/guest/cni.sh has those that do.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <map>
#include <nlohmann/json.hpp>

#include "common/file.h"

namespace {

using Json = nlohmann::json;
using sdr::Descriptor;

struct Reply {
  int status;
  std::string output;
};

class Cni : public testing::Test {
 protected:
  Reply run_on(const Descriptor& input) const {
    std::vector<std::string> settings;
    for (const auto& [name, value] : variables) settings.push_back(name + '=' + value);
    std::vector<char*> environment(settings.size() + 1);
    for (std::size_t i = 0; i < settings.size(); ++i) environment[i] = settings[i].data();
    const Descriptor output(memfd_create("output", 0));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    char path[] = SDR_CNI_PLUGIN;
    char* arguments[] = {path, nullptr};
    pid_t child = 0;
    int status = -1;
    if (posix_spawn(&child, path, &actions, nullptr, arguments, environment.data()) == 0) {
      waitpid(child, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    lseek(output.get(), 0, SEEK_SET);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1,
            sdr::read_up_to(output.get(), 1 << 24, "the output")};
  }

  Reply run_on(const std::string& text) const {
    const Descriptor input(memfd_create("input", 0));
    EXPECT_EQ(pwrite(input.get(), text.data(), text.size(), 0), std::ssize(text));
    return run_on(input);
  }

  Reply run(const char* command) {
    variables["CNI_COMMAND"] = command;
    return run_on(config.dump());
  }

  // The configuration, with one value replaced.
  std::string with(const char* pointer, const Json& value) const {
    Json changed = config;
    changed[Json::json_pointer(pointer)] = value;
    return changed.dump();
  }

  std::map<std::string, std::string> variables{{"CNI_COMMAND", "ADD"},
                                               {"CNI_CONTAINERID", "0a_b.c-d"},
                                               {"CNI_NETNS", "/proc/self/ns/none"},
                                               {"CNI_IFNAME", "eth0"},
                                               {"CNI_PATH", "/usr/lib/cni"}};
  Json config = Json::parse(R"({
    "cniVersion": "1.1.0", "name": "pods", "type": "sdr-rdma",
    "prevResult": {
      "interfaces": [{"name": "veth1"}, {"name": "eth0", "sandbox": "/run/netns/pod"}],
      "ips": [{"address": "10.1.0.5/16", "interface": 1}, {"address": "fd00::5/64"}]
    }})");
};

// Parsing also proves that the reply is one JSON value, in UTF-8.
testing::AssertionResult is_error(const Reply& reply, int code, const std::string& words) {
  const Json error = Json::parse(reply.output, nullptr, false);
  if (reply.status == 1 && error.is_object() && error.value("code", 0) == code &&
      !error.value("cniVersion", "").empty() &&
      error.value("msg", "").find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "wanted error " << code << " with '" << words
                                     << "', got status " << reply.status << ": " << reply.output;
}

testing::AssertionResult is_silent_success(const Reply& reply) {
  return testing::AssertionResult(reply.status == 0 && reply.output.empty())
         << "status " << reply.status << ": " << reply.output;
}

// The namespace is the last thing that is checked.
testing::AssertionResult is_well_formed(const Reply& reply) {
  return is_error(reply, 4, "CNI_NETNS '/proc/self/ns/none' is not a network namespace");
}

TEST_F(Cni, VersionRepeatsTheRuntimesVersion) {
  variables = {{"CNI_COMMAND", "VERSION"}};
  const std::map<std::string, std::string> versions{{R"({"cniVersion": "0.4.0"})", "0.4.0"},
                                                    {R"({"cniVersion": "2.0.0"})", "2.0.0"},
                                                    {"", "1.1.0"}};
  for (const auto& [input, version] : versions) {
    const Reply reply = run_on(input);
    EXPECT_EQ(reply.status, 0);
    EXPECT_EQ(Json::parse(reply.output),
              Json({{"cniVersion", version},
                    {"supportedVersions", {"0.3.0", "0.3.1", "0.4.0", "1.0.0", "1.1.0"}}}));
  }
  EXPECT_TRUE(is_error(run_on("{"), 6, "not JSON"));
}

TEST_F(Cni, UnknownCommand) {
  for (const char* command : {"", "add", "ADD ", "UPDATE"}) {
    EXPECT_TRUE(is_error(run(command), 4, "CNI_COMMAND"));
  }
  variables.clear();
  EXPECT_TRUE(is_error(run_on(""), 4, "CNI_COMMAND"));
}

TEST_F(Cni, EveryMissingVariableIsNamed) {
  variables.clear();
  for (const char* command : {"ADD", "CHECK"}) {
    EXPECT_TRUE(
        is_error(run(command), 4,
                 "CNI_CONTAINERID is missing; CNI_NETNS is missing; CNI_IFNAME is missing"));
  }
  EXPECT_TRUE(is_error(run("DEL"), 4, "CNI_CONTAINERID is missing; CNI_IFNAME is missing"));
  EXPECT_TRUE(is_error(run("GC"), 4, "CNI_PATH is missing"));
}

TEST_F(Cni, BadContainerId) {
  for (const char* id : {"", "-a", ".", "a/b", "a b", "a\n", "\xc3\xa9"}) {
    variables["CNI_CONTAINERID"] = id;
    for (const char* command : {"ADD", "DEL", "CHECK"}) {
      EXPECT_TRUE(is_error(run(command), 4, "CNI_CONTAINERID"));
    }
  }
}

TEST_F(Cni, InterfaceNames) {
  for (const char* name : {"", ".", "..", "a/b", "eth0:1", "a b", "a\n", "sixteen-bytes-xx"}) {
    variables["CNI_IFNAME"] = name;
    EXPECT_TRUE(is_error(run("ADD"), 4, "CNI_IFNAME"));
  }
  for (const char* name : {"fifteen-bytes-x", "\"$(x)\\", "\xff"}) {
    variables["CNI_IFNAME"] = name;
    EXPECT_TRUE(is_well_formed(run("ADD")));
  }
}

TEST_F(Cni, NamesStayText) {
  variables["CNI_NETNS"] = "/proc/\",\"code\":0,{}\\\n\x01\xff";
  EXPECT_TRUE(is_error(run("ADD"), 4, "'/proc/\",\"code\":0,{}\\\n\x01\uFFFD'"));
}

TEST_F(Cni, NotAPodsNamespaceFailsAllButDel) {
  const std::string fifo = testing::TempDir() + "sdr-cni-" + std::to_string(getpid());
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const std::map<std::string, std::string> reasons{
      {"/proc/self/ns/none", "No such file"}, {std::string(5000, 'x'), "too long"},
      {"/", "no namespace is mounted"},       {SDR_CNI_PLUGIN, "no namespace is mounted"},
      {fifo, "no namespace is mounted"},      {"/proc/self/ns/uts", "another kind"},
      {"/proc/self/ns/net", "the node's own"}};
  for (const auto& [path, reason] : reasons) {
    variables["CNI_NETNS"] = path;
    EXPECT_TRUE(is_error(run("ADD"), 4, reason));
    EXPECT_TRUE(is_error(run("CHECK"), 4, "CNI_NETNS"));
    EXPECT_TRUE(is_silent_success(run("DEL")));
  }
  unlink(fifo.c_str());
}

TEST_F(Cni, DelNeedsNeitherNamespaceNorResult) {
  variables.erase("CNI_NETNS");
  variables.erase("CNI_PATH");
  config["prevResult"] = "damaged";
  EXPECT_TRUE(is_silent_success(run("DEL")));
  config.erase("prevResult");
  EXPECT_TRUE(is_silent_success(run("DEL")));
}

TEST_F(Cni, UnreadableInput) {
  EXPECT_TRUE(is_error(run_on(Descriptor(open("/", O_RDONLY))), 5, "Is a directory"));
}

TEST_F(Cni, InputThatIsNotAJsonObject) {
  const std::string good = config.dump();
  for (const std::string& text : std::vector<std::string>{
           "", good.substr(0, good.size() - 1), good + good, good + '\0' + "x",
           "{\"name\": \"\xff\"}", R"({"name": "\ud800"})", R"({"mtu": 1e999})"}) {
    EXPECT_TRUE(is_error(run_on(text), 6, "not JSON")) << text;
  }
  for (const char* text : {"[]", "null", "7", "\"x\""}) {
    EXPECT_TRUE(is_error(run_on(text), 6, "must be a JSON object"));
  }
}

TEST_F(Cni, SizeLimit) {
  std::string text = config.dump();
  text.resize(1 << 20, ' ');
  EXPECT_TRUE(is_well_formed(run_on(text)));
  EXPECT_TRUE(is_error(run_on(text + ' '), 6, "larger than 1 MiB"));
  EXPECT_TRUE(is_error(run_on(Descriptor(open("/dev/zero", O_RDONLY))), 6, "larger than 1 MiB"));
}

TEST_F(Cni, DepthLimit) {
  const auto nested = [&](std::size_t levels) {
    return "{\"x\":" + std::string(levels - 1, '[') + std::string(levels - 1, ']') + ',' +
           config.dump().substr(1);
  };
  EXPECT_TRUE(is_well_formed(run_on(nested(64))));
  for (const std::size_t levels : {65, 500'000}) {
    EXPECT_TRUE(is_error(run_on(nested(levels)), 6, "nested deeper than 64"));
  }
}

TEST_F(Cni, Versions) {
  for (const char* version : {"", "0.1.0", "0.2.0", "0.5.0", "1.2.0", "1.1", "one"}) {
    EXPECT_TRUE(is_error(run_on(with("/cniVersion", version)), 1, "cniVersion"));
  }
  for (const char* version : {"0.3.0", "0.3.1", "0.4.0", "1.0.0", "1.1.0"}) {
    const Reply reply = run_on(with("/cniVersion", version));
    EXPECT_TRUE(is_well_formed(reply));
    EXPECT_EQ(Json::parse(reply.output)["cniVersion"], version);
  }
  config.erase("cniVersion");
  EXPECT_TRUE(is_error(run("ADD"), 1, "cniVersion"));
}

TEST_F(Cni, CommandsThatAreNewerThanTheVersion) {
  config["cniVersion"] = "0.3.1";
  EXPECT_TRUE(is_error(run("CHECK"), 1, "CHECK needs a cniVersion of 0.4.0"));
  config["cniVersion"] = "0.4.0";
  EXPECT_TRUE(is_well_formed(run("CHECK")));
  config["cniVersion"] = "1.0.0";
  EXPECT_TRUE(is_error(run("GC"), 1, "GC needs a cniVersion of 1.1.0"));
  EXPECT_TRUE(is_error(run("STATUS"), 1, "STATUS needs a cniVersion of 1.1.0"));
}

TEST_F(Cni, WrongTypes) {
  const std::vector<std::pair<const char*, Json>> values{{"/cniVersion", 1.1},
                                                         {"/name", 7},
                                                         {"/verbsOnly", "true"},
                                                         {"/prevResult", Json::array()},
                                                         {"/prevResult/interfaces", "eth0"},
                                                         {"/prevResult/interfaces/0", "eth0"},
                                                         {"/prevResult/interfaces/0/name", 0},
                                                         {"/prevResult/interfaces/0/sandbox", true},
                                                         {"/prevResult/ips", Json::object()},
                                                         {"/prevResult/ips/0", nullptr},
                                                         {"/prevResult/ips/0/address", 10},
                                                         {"/prevResult/ips/0/interface", "1"},
                                                         {"/prevResult/ips/0/interface", 0.5},
                                                         {"/prevResult/ips/0/interface", -2}};
  for (const auto& [pointer, value] : values) {
    EXPECT_TRUE(is_error(run_on(with(pointer, value)), 6, "must be a JSON")) << pointer;
  }
}

TEST_F(Cni, BadAddresses) {
  for (const char* address : {"", "10.1.0.5", "10.1.0.5/", "10.1.0.5/33", "10.1.0/8", "10.1.0.5/-1",
                              "fd00::5/129", "fd00::5/99999999999", "localhost/8"}) {
    EXPECT_TRUE(is_error(run_on(with("/prevResult/ips/0/address", address)), 6, "ADDRESS/PREFIX"));
  }
}

TEST_F(Cni, InvalidConfiguration) {
  for (const char* name : {"", "../pods", "two words"}) {
    EXPECT_TRUE(is_error(run_on(with("/name", name)), 7, "the network's name"));
  }
  for (const std::uint64_t index : {2ULL, 1ULL << 63, ~0ULL}) {
    EXPECT_TRUE(is_error(run_on(with("/prevResult/ips/0/interface", index)), 7, "no interface"));
  }
  config.erase("prevResult");
  EXPECT_TRUE(is_error(run("ADD"), 7, "no prevResult"));
  EXPECT_TRUE(is_error(run("CHECK"), 7, "no prevResult"));
}

TEST_F(Cni, WhatRuntimesAddIsAccepted) {
  variables["CNI_ARGS"] = "IgnoreUnknown=1;K8S_POD_NAME=web";
  config.update(
      Json::parse(R"({"runtimeConfig": {}, "args": {"cni": {}}, "ipam": {}, "dns": {}})"));
  EXPECT_TRUE(is_well_formed(run("ADD")));
  EXPECT_TRUE(is_well_formed(run_on(with("/prevResult/ips/0/interface", -1))));
  EXPECT_TRUE(is_well_formed(run_on(with("/prevResult/ips", nullptr))));
}

TEST_F(Cni, GcChecksItsList) {
  variables = {{"CNI_PATH", "/usr/lib/cni"}};
  const auto collect = [&](const char* list) {
    config["cni.dev/valid-attachments"] = Json::parse(list);
    return run("GC");
  };
  for (const char* list : {"null", "[]", R"([{"containerID": "a", "ifname": "eth0"}])"}) {
    EXPECT_TRUE(is_silent_success(collect(list)));
  }
  for (const char* list : {"{}", "[7]", R"([{"containerID": 7, "ifname": "eth0"}])"}) {
    EXPECT_TRUE(is_error(collect(list), 6, "must be a JSON"));
  }
  EXPECT_TRUE(is_error(collect(R"([{"containerID": "a"}])"), 7, "no ifname"));
}

}  // namespace
