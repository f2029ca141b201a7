// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <gtest/gtest.h>

#include <array>
#include <iterator>
#include <map>
#include <random>

extern "C" {
#include "lib/tree.h"
}

namespace {

using Model = std::multimap<u64, sdr_node*>;

void expect_same_order(const sdr_tree& tree, const Model& model) {
  sdr_node* node = tree.first;
  sdr_node* before = nullptr;
  for (const auto& [key, expected] : model) {
    ASSERT_EQ(node, expected);
    ASSERT_EQ(sdr_tree_prev(node), before);
    before = node;
    node = sdr_tree_next(node);
  }
  ASSERT_EQ(node, nullptr);
  ASSERT_EQ(tree.last, before);
}

TEST(Tree, EmptyFindsNothing) {
  const sdr_tree tree{};
  EXPECT_EQ(sdr_tree_floor(&tree, U64_MAX), nullptr);
  EXPECT_EQ(sdr_tree_find(&tree, 0), nullptr);
}

// The keys are few, so that many are equal; a multimap too keeps those in order of insertion.
TEST(Tree, AgreesWithAMultimap) {
  std::mt19937 random(1);
  std::array<sdr_node, 100> nodes{};
  std::map<sdr_node*, Model::iterator> places;
  sdr_tree tree{};
  Model model;
  for (int step = 0; step < 5000; step++) {
    sdr_node* node = &nodes[random() % nodes.size()];
    if (const auto place = places.extract(node)) {
      sdr_tree_remove(&tree, node);
      model.erase(place.mapped());
    } else {
      sdr_tree_insert(&tree, node, 1 + random() % 80);
      places[node] = model.emplace(node->key, node);
    }
    ASSERT_NO_FATAL_FAILURE(expect_same_order(tree, model)) << "step " << step;

    const u64 key = random() % 82;
    const auto above = model.upper_bound(key);
    const sdr_node* floor = sdr_tree_floor(&tree, key);
    ASSERT_EQ(floor ? floor->key : 0, above == model.begin() ? 0 : std::prev(above)->first);
    ASSERT_EQ(sdr_tree_find(&tree, key), model.contains(key) ? floor : nullptr);
  }
}

}  // namespace
