// Stands in for libFuzzer: gives a target the files of some folders, and seeded changes to them. Reports in
// TAP.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "tests/fuzz/input.hpp"

int main(int count, char** arguments) {
  constexpr int changes = 60;
  std::set<std::filesystem::path> files;
  for (int folder = 1; folder < count; ++folder)
    files.insert(std::filesystem::directory_iterator(arguments[folder]), {});
  std::mt19937 random(files.size());
  for (const auto& file : files) {
    std::ifstream stream(file);
    const std::string sample{std::istreambuf_iterator<char>(stream), {}};
    for (int change = 0; change <= changes; ++change) {
      std::string text = sample;
      for (int byte = 0; byte < (change + 9) / 10; ++byte)
        text[random() % text.size()] = static_cast<char>(random());
      LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(text.data()), text.size());
    }
  }
  std::printf("%s 1 - %zu samples, and changes to them\n1..1\n", files.empty() ? "not ok" : "ok",
              files.size());
  return 0;
}
