#include "tools/gnisim/explore/signature.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gnisim::command {
namespace {

const protocol::Symptom* find_symptom(const Trial& trial, const auto& fits) {
  const auto& symptoms = trial.course.symptoms;
  const auto found = std::find_if(symptoms.begin(), symptoms.end(), fits);
  return found != symptoms.end() ? &*found : nullptr;
}

// Findings fail a run only if nothing else does, and a PE that is ended for a hang may well crash.
bool may_decide(const protocol::Symptom& symptom, int status) {
  return status != 0 &&
         (symptom.is_finding() ? status == protocol::misuse_status : status != protocol::hang_status);
}

}  // namespace

Signature::Signature(const Trial& trial) : status_(trial.status) {
  if (const auto* first =
          find_symptom(trial, [this](const protocol::Symptom& each) { return may_decide(each, status_); }))
    symptom_ = *first;
}

// The statuses may differ: MPICH's launcher mixes in the signals with which it ends the other ranks.
bool Signature::is_shown_by(const Trial& trial) const {
  if (!symptom_) return trial.status == status_ && !Signature(trial).symptom_;
  return find_symptom(trial, [&](const protocol::Symptom& each) {
           return may_decide(each, trial.status) && each.text == symptom_->text;
         }) != nullptr;
}

std::string Signature::describe(const Trial& trial) const {
  if (!symptom_) return is_hang() ? "the job hangs" : fmt::format("the job ends with status {}", status_);
  if (symptom_->is_finding()) return "--check finds " + symptom_->text;
  return fmt::format("PE {} {}", raw(Signature(trial).symptom_.value_or(*symptom_).pe), symptom_->text);
}

}  // namespace gnisim::command
