#include "bisect/plan.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <bit>
#include <random>

namespace tw::bisect {
namespace {

using enum ProbeOutcome;

constexpr Standard kForTests{.reruns = 2, .confirmations = 5, .stale_rounds = 2};

Case green_then_red(std::size_t commits, Standard standard = {}) {
  Case known{.line = std::vector<Position>(commits + 1), .standard = standard};
  known.line[0].has_passed = true;
  return known;
}

struct Outcome {
  Move move;
  std::size_t searching_probes = 0;
};

// Probes as the plan says until it has a conclusion, which it must reach by itself.
Outcome run(Case known, const std::function<Evidence(std::size_t, Care)>& probe) {
  Outcome result;
  while (known.evidence.size() < 300) {
    result.move = next_move(known);
    if (result.move.conclusion) return result;
    result.searching_probes += result.move.purpose == ProbePurpose::Bisect ? 1 : 0;
    Evidence& evidence = known.evidence.emplace_back(probe(result.move.position, result.move.care));
    evidence.position = result.move.position;
    evidence.care = result.move.care;
  }
  return {};
}

Move investigate(const Case& known, const std::function<ProbeOutcome(std::size_t, Care)>& probe) {
  return run(known, [&](std::size_t at, Care care) { return Evidence{.outcome = probe(at, care)}; }).move;
}

TEST(Plan, WithNoCluesItNeedsNoMoreProbesThanHalving) {
  EXPECT_TRUE(rc::check([] {
    const auto commits = *rc::gen::inRange<std::size_t>(1, 500);
    const auto culprit = *rc::gen::inRange<std::size_t>(1, commits + 1);
    const auto [move, probes] = run(green_then_red(commits), [&](std::size_t at, Care) {
      return Evidence{.outcome = at < culprit ? Passes : Fails};
    });
    RC_ASSERT(move.conclusion == Conclusion::Culprit);
    RC_ASSERT(move.up_to == culprit);
    RC_ASSERT(probes <= static_cast<std::size_t>(std::bit_width(commits - 1)));
  }));
}

TEST(Plan, WhatAnotherBuilderHasProvenIsProbedFirstAndNeverTakenOnTrust) {
  EXPECT_TRUE(rc::check([] {
    const auto commits = *rc::gen::inRange<std::size_t>(1, 500);
    const auto culprit = *rc::gen::inRange<std::size_t>(1, commits + 1);
    const auto blamed =
        *rc::gen::oneOf(rc::gen::just(culprit), rc::gen::inRange<std::size_t>(1, commits + 1));
    Case known = green_then_red(commits);
    known.line[blamed].is_blamed = true;
    const auto [move, probes] =
        run(known, [&](std::size_t at, Care) { return Evidence{.outcome = at < culprit ? Passes : Fails}; });
    RC_ASSERT(move.conclusion == Conclusion::Culprit);
    RC_ASSERT(move.up_to == culprit);
    RC_ASSERT(probes <= 2 + static_cast<std::size_t>(blamed == culprit ? 0 : std::bit_width(commits - 1)));
  }));
}

TEST(Plan, WrongCluesAndUnbuildableStretchesNeverBlameAnInnocent) {
  EXPECT_TRUE(rc::check([] {
    const auto commits = *rc::gen::inRange<std::size_t>(2, 60);
    const auto culprit = *rc::gen::inRange<std::size_t>(1, commits + 1);
    const auto hidden_from = *rc::gen::inRange<std::size_t>(1, commits);
    const auto hidden_to = std::min(commits, hidden_from + *rc::gen::inRange<std::size_t>(0, 10));
    const auto is_hidden = [&](std::size_t at) { return hidden_from <= at && at < hidden_to; };
    Case known = green_then_red(commits, kForTests);
    for (Position& position : known.line) position.weight = *rc::gen::element(0.05, 1.0, 1.0, 9.0, 60.0);
    const Move move = investigate(known, [&](std::size_t at, Care) {
      if (is_hidden(at)) return Skipped;
      return at < culprit ? Passes : Fails;
    });
    RC_ASSERT(move.conclusion ==
              (is_hidden(culprit) || is_hidden(culprit - 1) ? Conclusion::Hidden : Conclusion::Culprit));
    RC_ASSERT(move.after < culprit && culprit <= move.up_to);
    RC_ASSERT(move.conclusion == Conclusion::Hidden || move.up_to == move.after + 1);
  }));
}

TEST(Plan, AFlakeHardlyEverPassesForABreak) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c): the same on every run
  for (const double rate : {0.1, 0.3, 0.5, 0.7, 0.9}) {
    std::bernoulli_distribution fails(rate);
    int blamed = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const Move move = investigate(green_then_red(1 + (trial % 8), kForTests),
                                    [&](std::size_t, Care) { return fails(random) ? Fails : Passes; });
      ASSERT_TRUE(move.conclusion);
      blamed += move.conclusion == Conclusion::Culprit ? 1 : 0;
    }
    EXPECT_LE(blamed, 1) << rate;
  }
}

TEST(Plan, PeopleCanBeToldBeforeAnyProbeFromNothing) {
  Case known = green_then_red(8, kForTests);
  for (int rerun = 0; rerun < kForTests.reruns; ++rerun) {
    const Move move = next_move(known);
    EXPECT_FALSE(move.reproduced);
    EXPECT_FALSE(move.care.fresh);
    known.evidence.push_back({.position = move.position});
  }
  EXPECT_TRUE(next_move(known).reproduced);
}

TEST(Plan, AnswersByChanceNarrowNothingDownWhenTheBudgetIsSpent) {
  Case known = green_then_red(8, kForTests);
  known.within_budget = false;
  known.evidence = {{.position = 8}, {.position = 8}, {.position = 4, .outcome = Passes}, {.position = 5}};
  EXPECT_EQ(next_move(known).conclusion, Conclusion::OutOfBudget);
  EXPECT_EQ(next_move(known).after, 4U);

  known.evidence.push_back({.position = 4});
  const Move move = next_move(known);
  EXPECT_EQ(move.conclusion, Conclusion::Inconsistent);
  EXPECT_EQ(move.after, 0U);
  EXPECT_EQ(move.up_to, 8U);
}

TEST(Plan, AFlakeIsKnownAsOneAlsoWhereNoCulpritCouldBeShown) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c): the same on every run
  std::bernoulli_distribution fails(0.5);
  int taken_for_breaks = 0;
  for (std::size_t trial = 0; trial < 2000; ++trial) {
    const std::size_t commits = trial % 12;
    const std::size_t hidden_from = trial % 7;
    Case known = green_then_red(commits, kForTests);
    known.line[0].has_passed = commits > 0 && trial % 5 > 0;
    const Move move = investigate(known, [&](std::size_t at, Care) {
      if (at < commits && at >= hidden_from && at < hidden_from + 3) return Skipped;
      return fails(random) ? Fails : Passes;
    });
    taken_for_breaks += move.conclusion == Conclusion::PassedAgain ? 0 : 1;
  }
  // Ten failures in a row come once in 1,024 tries, and a pass alone grants a second try in the suite.
  EXPECT_LE(taken_for_breaks, 8);
}

TEST(Plan, AFailingStartIsSuspectedOfTheMachineOnlyIfItHasPassedThere) {
  Case known = green_then_red(4);
  EXPECT_EQ(investigate(known, [](std::size_t, Care) { return Fails; }).conclusion,
            Conclusion::GreenFailsToo);
  known.line[0].has_passed = false;
  EXPECT_EQ(investigate(known, [](std::size_t, Care) { return Fails; }).conclusion, Conclusion::StartFails);
}

TEST(Plan, WhateverIncrementalProbesSayOnlyTheTrueCulpritIsNamed) {
  EXPECT_TRUE(rc::check([] {
    const auto commits = *rc::gen::inRange<std::size_t>(2, 40);
    const auto culprit = *rc::gen::inRange<std::size_t>(1, commits + 1);
    const auto seems_to_begin = *rc::gen::inRange<std::size_t>(0, commits + 1);
    const Move move = investigate(green_then_red(commits, kForTests), [&](std::size_t at, Care care) {
      return at < (care.fresh ? culprit : seems_to_begin) ? Passes : Fails;
    });
    RC_ASSERT(move.conclusion == Conclusion::Culprit);
    RC_ASSERT(move.up_to == culprit);
    RC_ASSERT(move.search_care.fresh == (seems_to_begin != culprit));
  }));
}

TEST(Plan, ATestThatPassesAloneIsTracedInItsSuite) {
  const Move move = investigate(green_then_red(9, kForTests), [](std::size_t at, Care care) {
    return at >= 4 && care.in_suite ? Fails : Passes;
  });
  EXPECT_EQ(move.conclusion, Conclusion::Culprit);
  EXPECT_EQ(move.up_to, 4);
}

TEST(Plan, ATestThatNeverPassesAloneIsJudgedInItsSuite) {
  const Move move = investigate(green_then_red(9, kForTests),
                                [](std::size_t, Care care) { return care.in_suite ? Passes : Fails; });
  EXPECT_EQ(move.conclusion, Conclusion::PassedAgain);
}

TEST(Plan, AFailureOfOnlyTheOldFolderIsStale) {
  const Move move = investigate(green_then_red(3, kForTests),
                                [](std::size_t, Care care) { return care.fresh ? Passes : Fails; });
  EXPECT_EQ(move.conclusion, Conclusion::StaleFolder);
}

TEST(Plan, ATestWhoseErrorChangesIsTracedToWhereItLastPassed) {
  // 'p' passes, 'o' fails with another error, and 'F' with the one that the build showed.
  const auto culprit = [](std::string_view history) {
    Case known = green_then_red(history.size() - 1, kForTests);
    known.is_of_tests = true;
    return run(known,
               [&](std::size_t at, Care) {
                 if (history[at] == 'o')
                   return Evidence{.outcome = Skipped, .remark = ProbeRemark::OtherError};
                 return Evidence{.outcome = history[at] == 'p' ? Passes : Fails};
               })
        .move.up_to;
  };
  EXPECT_EQ(culprit("ppooooFF"), 2);
  EXPECT_EQ(culprit("pooooopF"), 7);
}

TEST(Plan, ATestThatIsBrokenAndAlsoFlakesWithAnotherErrorIsStillTraced) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c): the same on every run
  std::bernoulli_distribution flakes(0.3);
  int found = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Case known = green_then_red(12, kForTests);
    known.is_of_tests = true;
    const Move move = run(known, [&](std::size_t at, Care) {
                        if (flakes(random))
                          return Evidence{.outcome = Skipped, .remark = ProbeRemark::OtherError};
                        return Evidence{.outcome = at < 5 ? Passes : Fails};
                      }).move;
    if (move.conclusion != Conclusion::Culprit) continue;
    ASSERT_EQ(move.up_to, 5);
    ++found;
  }
  EXPECT_GE(found, 180);
}

TEST(Plan, AFailureThatMayOnlyLackItsProgramNamesNobody) {
  // 3 to 5 don't build in part, and the test fails there for that. It really breaks at 7.
  const Move move =
      run(green_then_red(7, kForTests), [](std::size_t at, Care) {
        const bool is_unbuilt = at >= 3 && at <= 5;
        return Evidence{.outcome = is_unbuilt || at == 7 ? Fails : Passes, .is_doubtful = is_unbuilt};
      }).move;
  EXPECT_EQ(move.conclusion, Conclusion::Culprit);
  EXPECT_EQ(move.up_to, 7);
}

}  // namespace
}  // namespace tw::bisect
