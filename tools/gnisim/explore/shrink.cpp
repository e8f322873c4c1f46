#include "tools/gnisim/explore/shrink.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace gnisim::command {
namespace {

// Leaves out ever smaller runs of the items, for as long as the run fails. The last go first, since nothing
// that comes before them depends on them.
template <class Item, class RulesOf>
void thin_out(std::vector<Item>& items, RulesOf rules_of, const FirstFailing& first_failing) {
  for (size_t length = (items.size() + 1) / 2; items.size() > 1;
       length = (std::min(length, items.size()) + 1) / 2) {
    const size_t before = items.size();
    for (size_t end = items.size(); end != 0 && length < items.size();) {
      const auto without = [&](size_t run) {
        const size_t last = end - run * length;
        std::vector<Item> rest = items;
        rest.erase(rest.begin() + static_cast<ptrdiff_t>(last - std::min(last, length)),
                   rest.begin() + static_cast<ptrdiff_t>(last));
        return rest;
      };
      const auto run =
          first_failing((end + length - 1) / length, [&](size_t each) { return rules_of(without(each)); });
      if (!run) break;
      items = without(*run);
      end -= std::min(end, (*run + 1) * length);
    }
    if (length == 1 && items.size() == before) return;
  }
}

Rules joined(const std::vector<Rules>& groups) {
  Rules all;
  for (const Rules& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

std::vector<Rules> by_place(const Rules& rules) {
  std::vector<Rules> groups;
  for (const faults::Rule& rule : rules) {
    const auto is_its = [&](const Rules& group) {
      return group.front().place == rule.place && group.front().action == rule.action;
    };
    const auto found = std::find_if(groups.begin(), groups.end(), is_its);
    (found != groups.end() ? *found : groups.emplace_back()).push_back(rule);
  }
  return groups;
}

std::vector<uint64_t> numbers_in(const faults::NumberSet& set) {
  std::vector<uint64_t> numbers;
  for (const auto& [first, last] : set.spans()) {
    for (uint64_t number = first; number <= last; ++number) numbers.push_back(number);
  }
  return numbers;
}

// A failure mostly follows its cause closely, and halving the thousands of hits before it would take many
// runs.
Rules last_hits_of(Rules rules, uint64_t hits) {
  for (faults::Rule& rule : rules) {
    const std::vector<uint64_t> numbers = numbers_in(rule.nth);
    rule.nth = faults::NumberSet::of(
        std::vector(numbers.end() - static_cast<ptrdiff_t>(std::min(hits, numbers.size())), numbers.end()));
  }
  return rules;
}

void thin_out_operations(Rules& rules, const FirstFailing& first_failing) {
  using Operation = std::pair<size_t, uint64_t>;
  std::vector<Operation> operations;
  for (size_t index = 0; index < rules.size(); ++index) {
    for (const uint64_t number : numbers_in(rules[index].nth)) operations.emplace_back(index, number);
  }
  if (operations.size() == rules.size()) return;
  const auto rules_of = [&](const std::vector<Operation>& kept) {
    std::map<size_t, std::vector<uint64_t>> numbers;
    for (const auto& [index, number] : kept) numbers[index].push_back(number);
    Rules some;
    for (auto& [index, its_numbers] : numbers)
      some.emplace_back(rules[index]).nth = faults::NumberSet::of(std::move(its_numbers));
    return some;
  };
  thin_out(operations, rules_of, first_failing);
  rules = rules_of(operations);
}

}  // namespace

uint64_t count_operations(const Rules& rules) {
  uint64_t count = 0;
  for (const faults::Rule& rule : rules) {
    for (const auto& [first, last] : rule.nth.spans()) count += last - first + 1;
  }
  return count;
}

Rules shrink(Rules rules, const FirstFailing& first_failing) {
  constexpr std::array<uint64_t, 2> tails = {2, 16};
  const auto tail_of = [&](size_t index) { return last_hits_of(rules, tails.at(index)); };
  if (count_operations(rules) > 2 * tails.back() * rules.size()) {
    if (const auto index = first_failing(tails.size(), tail_of)) rules = tail_of(*index);
  }
  std::vector<Rules> groups = by_place(rules);
  thin_out(groups, joined, first_failing);
  rules = joined(groups);
  thin_out(rules, std::identity(), first_failing);
  thin_out_operations(rules, first_failing);
  return rules;
}

}  // namespace gnisim::command
