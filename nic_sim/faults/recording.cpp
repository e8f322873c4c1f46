#include "nic_sim/faults/recording.hpp"

#include <algorithm>
#include <sstream>

#include "nic_sim/faults/fate.hpp"
#include "nic_sim/model/dice.hpp"

namespace gnisim::faults {
namespace {

constexpr size_t marks_max = 1024;
constexpr std::string_view mark_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

char mark_of(uint64_t hash) { return mark_letters[hash % mark_letters.size()]; }

[[noreturn]] void refuse_text(std::string_view text) {
  constexpr size_t letters_shown = 40;
  throw BadInput(in_quotes(text.substr(0, letters_shown)) +
                 " is not as gnisim has saved it; save the run again, or leave the key out");
}

// As in a:12:1500:0:0:1:0.
Choice read_choice(std::string_view text) {
  const auto fields = split(text, ':');
  if (fields.size() != 7 || fields[0].size() != 1 ||
      std::string_view("atg").find(fields[0]) == std::string_view::npos)
    refuse_text(text);
  const auto number = [&](size_t field, uint64_t most) {
    const uint64_t value = parse_count(fields[field]);
    if (value > most) refuse_text(text);
    return value;
  };
  const auto id = [&](size_t field) { return static_cast<uint32_t>(number(field, UINT32_MAX)); };
  return {static_cast<Choice::Kind>(fields[0][0]),
          number(1, unlimited),
          Duration(number(2, 2 * time_max.count())),
          {Pe{id(3)}, id(4), id(5)},
          number(6, INT64_MAX)};
}

template <class Format>
std::string join_jobs(std::span<const Recording> recordings, Format format) {
  std::string text;
  for (const Recording& recording : recordings)
    text += (&recording != recordings.data() ? ";" : "") + format(recording);
  return text.find_first_not_of(';') != std::string::npos ? text : "";
}

}  // namespace

void Digest::add_step(uint64_t print) {
  hash_ = Dice(hash_).about(print).bits();
  if (++steps_ % stride_ != 0) return;
  marks_ += mark_of(hash_);
  if (marks_.size() < marks_max) return;
  for (size_t kept = 0; kept < marks_max / 2; ++kept) marks_[kept] = marks_[2 * kept + 1];
  marks_.resize(marks_max / 2);
  stride_ *= 2;
}

void Digest::cut_back(uint64_t steps, uint64_t hash) {
  steps_ = steps;
  hash_ = hash;
  marks_.resize(steps / stride_);
}

bool Digest::agrees_with(const Digest& replay) const {
  if (replay.steps_ >= steps_) return replay.steps_ > steps_ || replay.hash_ == hash_;
  return replay.steps_ == 0 || replay.steps_ % stride_ != 0 ||
         marks_[replay.steps_ / stride_ - 1] == mark_of(replay.hash_);
}

std::string Digest::text() const {
  return std::to_string(steps_) + ':' + std::to_string(hash_) + ':' + std::to_string(stride_) + ':' + marks_;
}

Digest Digest::parse(std::string_view text) {
  const auto fields = split(trimmed(text), ':');
  if (fields.size() != 4) refuse_text(text);
  Digest digest;
  digest.steps_ = parse_count(fields[0]);
  digest.hash_ = parse_count(fields[1]);
  digest.stride_ = parse_count(fields[2]);
  digest.marks_ = fields[3];
  if (digest.stride_ == 0 || digest.marks_.size() != digest.steps_ / digest.stride_) refuse_text(text);
  return digest;
}

std::vector<Recording> parse_recordings(std::string_view choices, std::string_view digests) {
  const auto of_jobs = [](std::string_view text) {
    return trimmed(text).empty() ? std::vector<std::string_view>() : split(text, ';');
  };
  const auto choices_of_jobs = of_jobs(choices);
  const auto digests_of_jobs = of_jobs(digests);
  std::vector<Recording> recordings(std::max(choices_of_jobs.size(), digests_of_jobs.size()));
  for (size_t job = 0; job < digests_of_jobs.size(); ++job)
    recordings[job].digest = Digest::parse(digests_of_jobs[job]);
  for (size_t job = 0; job < choices_of_jobs.size(); ++job) {
    std::istringstream words{std::string(choices_of_jobs[job])};
    for (std::string word; words >> word;) recordings[job].choices.push_back(read_choice(word));
  }
  return recordings;
}

std::string format_choices(std::span<const Recording> recordings) {
  return join_jobs(recordings, [](const Recording& recording) {
    std::ostringstream text;
    for (const auto& [kind, turn, time, thread, entries] : recording.choices) {
      text << (text.tellp() != 0 ? " " : "") << static_cast<char>(kind) << ':' << turn << ':' << time.count()
           << ':' << raw(thread.pe) << ':' << thread.process << ':' << thread.thread << ':' << entries;
    }
    return text.str();
  });
}

std::string format_digests(std::span<const Recording> recordings) {
  return join_jobs(recordings, [](const Recording& recording) { return recording.digest.text(); });
}

}  // namespace gnisim::faults
