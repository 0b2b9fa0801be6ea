#include "bisect/plan.h"

#include <algorithm>
#include <bit>

namespace tw::bisect {
namespace {

constexpr int kMostReruns = 10;
constexpr int kMostSkipsOfOneRevision = 3;
constexpr int kOtherErrorsToBelieve = 3;
constexpr int kSkipsBeforeGivingUp = 12;
constexpr double kFavouriteShare = 0.3;
constexpr double kChanceAmidSkips = 0.05;

struct Tally {
  int passes = 0;
  int failures = 0;
  int skips = 0;

  int runs() const { return passes + failures + skips; }
  bool is_mixed() const { return passes > 0 && failures > 0; }
  void count(ProbeOutcome outcome) {
    passes += outcome == ProbeOutcome::Passes ? 1 : 0;
    failures += outcome == ProbeOutcome::Fails ? 1 : 0;
    skips += outcome == ProbeOutcome::Skipped ? 1 : 0;
  }
};

// How the evidence is read. Each of these starts as false, and becomes true for good when the evidence says
// so.
struct Reading {
  Care care;
  bool any_error_counts = false;  // A test that fails in another way fails too.
  bool needs_whole_build = false;
};

class Planner {
 public:
  Planner(const Case& known, Reading reading)
      : case_(known), reading_(reading), tip_(known.line.size() - 1), at_(known.line.size()) {
    for (const Evidence& evidence : case_.evidence) {
      if (counts(evidence)) at_[evidence.position].count(outcome_of(evidence));
    }
    move_.search_care = reading.care;
    move_.up_to = tip_;
    for (std::size_t position = 0; position < tip_; ++position) {
      if (at_[position].passes > 0) move_.after = position;
    }
    for (std::size_t position = tip_; position-- > move_.after;) {
      if (at_[position].failures > 0 && at_[position].passes == 0) move_.up_to = position;
    }
  }

  // A stricter reading, if the evidence shows this one to be unsound.
  std::optional<Reading> correction() const {
    Reading next = reading_;
    const bool is_pinned = move_.up_to == move_.after + 1;
    if (!next.any_error_counts && case_.is_of_tests &&
        (always_fails_otherwise(tip_) || (is_pinned && always_fails_otherwise(move_.after)))) {
      next.any_error_counts = true;
    } else if (!next.needs_whole_build && move_.up_to <= move_.after + 1 &&
               any_at(move_.up_to, [](const Evidence& each) { return each.is_doubtful; })) {
      next.needs_whole_build = true;
    } else if (!next.care.in_suite && needs_suite()) {
      next.care.in_suite = true;
    } else if (!next.care.fresh && needs_fresh()) {
      next.care.fresh = true;
    } else {
      return std::nullopt;
    }
    return next;
  }

  Move decide() {
    if (at_[tip_].passes > 0) return case_.is_side ? clear_side() : explain_pass();
    if (at_[tip_].failures < (case_.is_side ? 1 : case_.standard.reruns)) {
      if (at_[tip_].skips < kMostSkipsOfOneRevision) return rerun();
      if (at_[tip_].failures == 0)
        return conclude(case_.is_side ? Conclusion::Hidden : Conclusion::NotReproduced);
    }
    move_.reproduced = true;

    if (std::ranges::any_of(at_, &Tally::is_mixed)) return has_exhausted_reruns() ? distrust() : rerun();
    if (move_.up_to == 0) return explain_failing_start();
    // A revision that has passed now fails. Only the start can tell a hidden break from a changed machine.
    if (green_fails() && at_[0].runs() == 0) return probe(0, ProbePurpose::Bisect);
    return move_.up_to == move_.after + 1 ? confirm() : narrow();
  }

 private:
  bool counts(const Evidence& evidence) const {
    return (evidence.care.fresh || !reading_.care.fresh) &&
           (evidence.care.in_suite || !reading_.care.in_suite);
  }

  ProbeOutcome outcome_of(const Evidence& evidence) const {
    if (evidence.is_doubtful && reading_.needs_whole_build) return ProbeOutcome::Skipped;
    if (evidence.remark != ProbeRemark::OtherError) return evidence.outcome;
    if (reading_.any_error_counts) return ProbeOutcome::Fails;
    // The search is for where this very error begins. A test's other error may be a flake, and says nothing
    // where the test has also given a plain answer.
    if (case_.is_of_tests && (evidence.position == tip_ || has_plain_answer(evidence.position)))
      return ProbeOutcome::Aborted;
    return evidence.position == tip_ ? ProbeOutcome::Skipped : ProbeOutcome::Passes;
  }

  bool has_plain_answer(std::size_t position) const {
    return any_at(position, [](const Evidence& each) { return each.outcome != ProbeOutcome::Skipped; });
  }

  bool always_fails_otherwise(std::size_t position) const {
    const auto is_such = [&](const Evidence& each) {
      return each.position == position && each.remark == ProbeRemark::OtherError;
    };
    return std::ranges::count_if(case_.evidence, is_such) >= kOtherErrorsToBelieve &&
           !has_plain_answer(position);
  }

  template <typename Test>
  bool any_at(std::size_t position, const Test& test) const {
    return std::ranges::any_of(case_.evidence,
                               [&](const Evidence& each) { return each.position == position && test(each); });
  }

  // Of all the evidence, also what no longer counts.
  template <typename Test>
  Tally tally_at(std::size_t position, const Test& test) const {
    Tally tally;
    for (const Evidence& each : case_.evidence) {
      if (each.position == position && test(each.care)) tally.count(outcome_of(each));
    }
    return tally;
  }

  Tally fresh_at(std::size_t position, bool fresh = true) const {
    return tally_at(position, [&](Care care) {
      return care.fresh == fresh && (care.in_suite || !reading_.care.in_suite);
    });
  }

  // Whether two probes of one revision disagree that differ only in this respect.
  bool depends_on(bool Care::* respect) const {
    return std::ranges::any_of(case_.evidence, [&](const Evidence& one) {
      Care opposite = one.care;
      opposite.*respect = !(opposite.*respect);
      return counts(one) && outcome_of(one) == ProbeOutcome::Fails &&
             tally_at(one.position, [&](Care care) { return care == opposite; }).passes > 0;
    });
  }

  // Whether two probes of one revision disagree that differ in no respect.
  bool has_wavered() const {
    return std::ranges::any_of(case_.evidence, [&](const Evidence& one) {
      return tally_at(one.position, [&](Care care) { return care == one.care; }).is_mixed();
    });
  }

  bool needs_suite() const {
    // The build ran it in its suite, so a pass alone is no sign of a flake.
    const bool passes_alone = tally_at(tip_, [](Care care) { return !care.in_suite; }).passes > 0;
    return (passes_alone && !case_.is_side) || depends_on(&Care::in_suite);
  }

  bool needs_fresh() const {
    return depends_on(&Care::fresh) || (case_.found_clean && at_[tip_].passes > 0) ||
           (green_fails() && tip_ > 0) ||
           (std::ranges::any_of(at_, &Tally::is_mixed) && at_[tip_].passes == 0 && has_exhausted_reruns());
  }

  bool green_fails() const {
    return std::ranges::any_of(case_.evidence, [&](const Evidence& each) {
      return each.position > 0 && case_.line[each.position].has_passed && each.care.fresh &&
             each.outcome == ProbeOutcome::Fails;
    });
  }

  bool has_exhausted_reruns() const { return at_[tip_].runs() >= case_.standard.reruns + kMostReruns; }

  Move conclude(Conclusion conclusion) {
    move_.conclusion = conclusion;
    return move_;
  }

  // Answers that come by chance narrow nothing down.
  Move distrust() {
    move_.after = 0;
    move_.up_to = tip_;
    return conclude(Conclusion::Inconsistent);
  }

  Move probe(std::size_t position, ProbePurpose purpose, Care extra = {}) {
    if (!case_.within_budget) return has_wavered() ? distrust() : conclude(Conclusion::OutOfBudget);
    move_.position = position;
    move_.purpose = purpose;
    move_.care = {reading_.care.fresh || extra.fresh, reading_.care.in_suite || extra.in_suite};
    return move_;
  }

  Move rerun() {
    if (case_.is_side) return probe(tip_, ProbePurpose::Bisect);
    return probe(tip_, reading_.care.fresh ? ProbePurpose::CleanRerun : ProbePurpose::Rerun);
  }

  // The build stays red with no culprit, so no rounds of confirmation have shown that this is no flake.
  Move leave_untraced(Conclusion conclusion) {
    const bool may_be_chance = !case_.is_side && at_[tip_].runs() < case_.standard.runs_against_chance();
    return may_be_chance && case_.within_budget ? rerun() : conclude(conclusion);
  }

  Move give_up() {
    return leave_untraced(at_[move_.after].passes > 0 ? Conclusion::Hidden : Conclusion::StartHidden);
  }

  Move clear_side() {
    if (at_[tip_].is_mixed()) return conclude(Conclusion::Inconsistent);
    const Tally fresh = fresh_at(tip_);
    if (fresh.passes > 0) return conclude(Conclusion::PassedAgain);
    return fresh.runs() == 0 ? probe(tip_, ProbePurpose::Confirm, {.fresh = true})
                             : conclude(Conclusion::Hidden);
  }

  // A flake, unless it goes on passing when fresh and failing in the old folder.
  Move explain_pass() {
    const Tally fresh = fresh_at(tip_);
    const Tally old = fresh_at(tip_, false);
    if (fresh.failures > 0 || old.passes > 0 || old.skips > 0 || fresh.skips > 0)
      return conclude(Conclusion::PassedAgain);
    if (!case_.evidence.back().care.fresh)
      return fresh.passes < case_.standard.stale_rounds ? rerun() : conclude(Conclusion::StaleFolder);
    probe(tip_, ProbePurpose::Rerun);
    move_.care.fresh = false;
    return move_;
  }

  Move explain_failing_start() {
    constexpr Care kInSuite{.in_suite = true};
    const Tally in_suite = tally_at(0, [](Care care) { return care.in_suite; });
    if (in_suite.runs() == 0) return probe(0, ProbePurpose::Confirm, kInSuite);
    if (!case_.line[0].has_passed) return leave_untraced(Conclusion::StartFails);
    if (at_[0].runs() + 2 < case_.standard.runs_against_chance()) return probe(0, ProbePurpose::Confirm);
    const Tally fresh = fresh_at(0);
    if (fresh.runs() == 0) return probe(0, ProbePurpose::Confirm, {.fresh = true, .in_suite = true});
    return fresh.failures > 0 ? conclude(Conclusion::GreenFailsToo) : leave_untraced(Conclusion::StartFails);
  }

  Move confirm() {
    const std::size_t parent = move_.after;
    const std::size_t commit = move_.up_to;
    move_.is_at_merge = case_.line[commit].is_merge && at_[parent].passes > 0;
    int rounds = 0;
    bool has_fresh_round = false;
    std::optional<Care> parent_pass;  // Since the last round.
    for (const Evidence& evidence : case_.evidence) {
      if (!counts(evidence)) continue;
      // A test must really pass at the parent.
      if (case_.is_of_tests && evidence.remark == ProbeRemark::OtherError && !reading_.any_error_counts)
        continue;
      if (evidence.position == parent && outcome_of(evidence) == ProbeOutcome::Passes)
        parent_pass = evidence.care;
      if (evidence.position == commit && outcome_of(evidence) == ProbeOutcome::Fails && parent_pass) {
        ++rounds;
        has_fresh_round = has_fresh_round || (parent_pass->fresh && evidence.care.fresh);
        parent_pass.reset();
      }
    }
    if (rounds >= case_.standard.confirmations && has_fresh_round) return conclude(Conclusion::Culprit);

    const std::size_t next = parent_pass ? commit : parent;
    const bool fresh = parent_pass ? parent_pass->fresh
                                   : rounds + 1 >= case_.standard.confirmations && at_[parent].passes > 0 &&
                                         (!case_.is_of_tests || has_plain_answer(parent));
    // A test that isn't there may fail under an older name, which only its whole suite can show.
    const bool in_suite =
        fresh && any_at(next, [](const Evidence& each) { return each.remark == ProbeRemark::Absent; });
    const int patience = at_[next].runs() == at_[next].skips ? 2 : kMostSkipsOfOneRevision;
    if (at_[next].skips < patience && fresh_at(next).skips < 2)
      return probe(next, ProbePurpose::Confirm, {fresh, in_suite});
    // The parent's cheap passes prove nothing, so the failure may be older.
    if (next == parent) move_.after = 0;
    return leave_untraced(next == parent ? Conclusion::StartHidden : Conclusion::Hidden);
  }

  Move narrow() {
    if (const auto blamed = untried_blamed()) return probe(*blamed, ProbePurpose::Bisect);
    if (const auto favourite = untried_favourite()) return probe(*favourite, ProbePurpose::Bisect);
    if (const auto middle = best_split()) return probe(*middle, ProbePurpose::Bisect);
    // What hid the answer at the last step may have been a flake.
    if (at_[move_.up_to - 1].skips == 1) return probe(move_.up_to - 1, ProbePurpose::Bisect);
    return at_[move_.after].runs() == 0 ? probe(move_.after, ProbePurpose::Bisect) : give_up();
  }

  double weight_of_range() const {
    double total = 0;
    for (std::size_t position = move_.after + 1; position <= move_.up_to; ++position) {
      total += case_.line[position].weight;
    }
    return total;
  }

  // A commit that another builder has proven, or its parent once it is known to fail here.
  std::optional<std::size_t> untried_blamed() const {
    for (std::size_t position = move_.after + 1; position <= move_.up_to; ++position) {
      const std::size_t next = std::min(position, move_.up_to - 1);
      if (case_.line[position].is_blamed && at_[next].runs() == 0) return next;
    }
    return std::nullopt;
  }

  // The first probe goes to a suspect that stands out, or to its parent if it is known to fail.
  std::optional<std::size_t> untried_favourite() const {
    if (std::any_of(at_.begin(), at_.end() - 1, [](const Tally& tally) { return tally.runs() > 0; }))
      return {};
    const auto favourite =
        std::ranges::max_element(case_.line.begin() + 1, case_.line.end(), {}, &Position::weight);
    const auto rivals = std::count_if(case_.line.begin() + 1, case_.line.end(), [&](const Position& other) {
      return other.weight >= favourite->weight;
    });
    if (rivals > 1 || favourite->weight < kFavouriteShare * weight_of_range()) return {};
    return std::min<std::size_t>(favourite - case_.line.begin(), tip_ - 1);
  }

  // The revision that halves the weight best, allowing for the neighbours of a skipped one being broken too.
  std::optional<std::size_t> best_split() const {
    std::vector<std::size_t> skipped;
    for (std::size_t position = move_.after + 1; position < move_.up_to; ++position) {
      if (at_[position].skips > 0) skipped.push_back(position);
    }
    const double total = weight_of_range();
    double before = 0;
    double best_score = 0;
    std::optional<std::size_t> best;
    for (std::size_t position = move_.after + 1; position < move_.up_to; ++position) {
      before += case_.line[position].weight;
      if (at_[position].skips > 0) continue;
      const double score = std::min(before, total - before) * chance_of_answer(position, skipped);
      if (score <= best_score) continue;
      best_score = score;
      best = position;
    }
    return best;
  }

  static double chance_of_answer(std::size_t position, const std::vector<std::size_t>& skipped) {
    if (skipped.empty()) return 1;
    if (skipped.front() < position && position < skipped.back()) {
      return std::ssize(skipped) < kSkipsBeforeGivingUp ? kChanceAmidSkips : 0;
    }
    const auto distance = static_cast<double>(position < skipped.front() ? skipped.front() - position
                                                                         : position - skipped.back());
    return distance / (distance + 2);
  }

  const Case& case_;
  Reading reading_;
  std::size_t tip_;
  std::vector<Tally> at_;
  Move move_;
};

}  // namespace

Standard standard_of_proof(bool is_timeout, int confirmations, std::int64_t earlier_flakes) {
  // Each failure of a time-out costs the whole time limit.
  Standard standard = is_timeout ? Standard{.confirmations = std::min(confirmations, 2)}
                                 : Standard{.reruns = 2, .confirmations = confirmations, .stale_rounds = 2};
  if (earlier_flakes > 0) {
    standard.reruns =
        static_cast<int>(std::min<std::int64_t>(standard.reruns + (2 * earlier_flakes), kMostReruns));
    standard.confirmations = confirmations;
  }
  return standard;
}

Move next_move(const Case& known) {
  Reading reading{.care = known.care};
  while (const std::optional<Reading> stricter = Planner(known, reading).correction()) reading = *stricter;
  return Planner(known, reading).decide();
}

int baselines_due(std::int64_t sightings) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(sightings / 3)));
}

}  // namespace tw::bisect
