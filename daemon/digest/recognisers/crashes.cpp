#include <fmt/format.h>

#include "base/text.h"
#include "digest/mask.h"
#include "digest/recognisers/recognisers.h"

namespace tw::digest {
namespace {

struct Frame {
  std::size_t index = 0;
  std::string text;      // Without addresses.
  std::string function;  // Empty when the trace has no symbols.
};

// The sanitizers' and LLVM's "#1 0x2 f() file:3", LLVM's "1  module 0x2 f() + 3", and gcc's "0x2 f()".
std::optional<Frame> parse_frame(const Evidence& evidence, std::size_t index) {
  static const Regex kFormat(R"(^ *(?:#\d+ +(?:0x\w+ +)?(?:in )?|\d+ +\S+ +0x\w+ *|0x[0-9a-f]+ )(.*))");
  static const Regex kNoise(R"( 0x[0-9a-f]{8,}| \(BuildId: \w+\)|\+0x\w+)");
  static const Regex kFunction(
      R"(^(?:\w+ )?([A-Za-z_](?:[\w:~.]|\(anonymous namespace\))*)(?:\(| [^\s(]*[.:/+]| \(|$))");
  const Match match = kFormat.find(evidence.text(index));
  if (!match || contains(match[0], " is located ")) return std::nullopt;
  const std::string rest = without_template_arguments(replace_all(match[1], "(anonymous namespace)::", ""));
  return Frame{index, kNoise.replace_all(match[0], ""), std::string(kFunction.find(rest)[1])};
}

// Signal handlers, the C library and the sanitizers' runtime stand on top of every trace.
bool is_own_code(const Frame& frame) {
  static const Regex kRuntime(
      R"(^(?:_|llvm::sys::|std::|llvm::report_fatal|llvm::llvm_unreachable|llvm::CrashRecovery|CrashRecovery|testing::|operator|fuzzer::)|)"
      R"(SignalHandler|^(?:raise|abort|gsignal|pthread_kill|HandleAbort|LLVMErrorHandler|crash_signal|fancy_abort|internal_error|call_init|)"
      R"(start_thread|clone3?|free|[mc]alloc|realloc|mem(?:cpy|set|move|cmp)|str(?:n?cpy|len|n?cmp|dup|cat)|printf_common|v?f?printf)$)");
  return !frame.function.empty() && !kRuntime.matches(frame.function) && !contains(frame.text, "libc.so");
}

// The top frames of the project's code in each trace below the evidence.
std::vector<std::vector<Frame>> own_traces(const Evidence& evidence, std::size_t most_frames) {
  std::vector<std::vector<Frame>> traces;
  bool in_trace = false;
  for (std::size_t index = evidence.at; index < evidence.lines.size(); ++index) {
    const std::string_view text = evidence.text(index);
    if (text.starts_with("SUMMARY: ")) break;
    std::optional<Frame> frame = parse_frame(evidence, index);
    if (frame && !in_trace) traces.emplace_back();
    if (frame && is_own_code(*frame) && traces.back().size() < most_frames) traces.back().push_back(*frame);
    in_trace = frame || (in_trace && text.starts_with('\t'));
  }
  return traces;
}

std::vector<Frame> top_frames(const Evidence& evidence) {
  constexpr std::size_t kFrames = 3;
  const auto traces = own_traces(evidence, kFrames);
  return traces.empty() ? std::vector<Frame>() : traces.front();
}

// What LLVM's tools say they were doing, outermost first, and Windows' name for the fault.
std::vector<std::size_t> activities(const Evidence& evidence) {
  static const Regex kActivity(R"(^\d+\.\s+\S|^Exception Code: )");
  constexpr std::size_t kReach = 24;
  std::vector<std::size_t> found;
  for (std::size_t index = evidence.at; index < evidence.at + kReach; ++index) {
    if (kActivity.matches(evidence.text(index))) found.push_back(index);
  }
  return found;
}

void show_crash(const Evidence& evidence, Finding& finding) {
  // An error that the tool reported before it died is often the reason.
  for (const Hit& hit : evidence.hits) {
    const bool is_error = hit.rule->rank == Rank::SourceError || hit.rule->rank == Rank::ToolError;
    if (!is_error || hit.index > evidence.at) continue;
    finding.excerpt.add(hit.index, evidence.text(hit.index), kHeadlineBytes);
    break;
  }
  const std::vector<std::size_t> doing = activities(evidence);
  for (const std::size_t index : doing) {
    if (!contains(evidence.text(index), "Program arguments:")) evidence.show(finding, index, index + 1);
  }
  for (const Frame& frame : top_frames(evidence)) finding.excerpt.add(frame.index, frame.text);
  if (!doing.empty()) evidence.show(finding, doing.front(), doing.front() + 1);
}

}  // namespace

std::optional<Finding> sanitizer_report(const Evidence& evidence) {
  static const Regex kFault(
      R"((\w+Sanitizer:? .*?)(?: on (?:unknown )?(?:address|0x)| \(pid=| \(pc |:? 0x|$))");
  static const Regex kUndefined(R"(^(\S+?):\d+(?::\d+)?: runtime error: (.*))");
  constexpr std::size_t kTraces = 3;
  Finding finding = evidence.start();
  const auto traces = own_traces(evidence, 3);
  if (const Match undefined = kUndefined.find(evidence.line())) {
    finding.key = evidence.masked(fmt::format("{} {}", undefined[1], undefined[2]));
  } else {
    const std::string_view fault = kFault.find(evidence.line())[1];
    const std::string place = traces.empty() || traces[0].empty() ? "" : " in " + traces[0][0].function;
    finding.headline = std::string(fault) + place;
    finding.key = evidence.masked(fault) + place;
    evidence.show(finding, evidence.at + 1, evidence.at + 2);
    // The runtime could not get its memory: that says nothing of the program.
    if (contains(fault, "failed to allocate")) finding.kind = CauseKind::Machine;
  }
  for (std::size_t trace = 0; trace < std::min(kTraces, traces.size()); ++trace) {
    if (traces[trace].empty()) continue;
    std::size_t title = traces[trace][0].index;
    while (parse_frame(evidence, title)) --title;
    evidence.show(finding, title, title + 1);
    for (const Frame& frame : traces[trace]) finding.excerpt.add(frame.index, frame.text);
  }
  for (std::size_t index = evidence.at; index < evidence.lines.size(); ++index) {
    if (!evidence.text(index).starts_with("SUMMARY: ")) continue;
    evidence.show(finding, index, index + 1);
    break;
  }
  return finding;
}

std::optional<Finding> failed_assertion(const Evidence& evidence) {
  static const Regex kGlibc(R"((\S+):(\d+): .*Assertion [`'](.*)' failed)");
  static const Regex kWindowsOrApple(R"(^Assertion failed: (.*?)(?:, function .*)?, file (.*), line (\d+))");
  static const Regex kLogPrefix(R"(^[^\]]*?([\w.]+)[:(]\d+\)?\] )");
  Finding finding = evidence.start();
  std::string condition = kLogPrefix.replace_all(evidence.line(), "\\1 ");
  if (const Match glibc = kGlibc.find(evidence.line())) {
    finding.file = glibc[1];
    finding.line = parse_integer(glibc[2]).value_or(0);
    condition = glibc[3];
    finding.headline = fmt::format("{}:{}: Assertion `{}' failed.", glibc[1], glibc[2], condition);
    finding.excerpt = {};
    finding.excerpt.add(evidence.at,
                        evidence.line().size() > kHeadlineBytes ? finding.headline : evidence.line(),
                        kHeadlineBytes);
  } else if (const Match other = kWindowsOrApple.find(evidence.line())) {
    finding.file = other[2];
    finding.line = parse_integer(other[3]).value_or(0);
    condition = other[1];
  } else if (condition.starts_with("UNREACHABLE") && !evidence.text(evidence.at - 1).empty()) {
    condition = fmt::format("{}: {}", evidence.text(evidence.at - 1), evidence.line());
    finding.headline = condition;
    evidence.show(finding, evidence.at - 1, evidence.at);
  }
  finding.key = fmt::format("{} {}", base_name(finding.file), evidence.masked(condition));
  show_crash(evidence, finding);
  return finding;
}

std::optional<Finding> fatal_message(const Evidence& evidence) {
  static const Regex kPrefix(R"(^.*(?:LLVM ERROR|error in backend|internal compiler error): )");
  static const Regex kDetail(R"(^\s+\S|^In function: |^\(compiler file )");
  static const Regex kOperands(
      R"((Cannot select: )(?:\w+: )?[\w,]+ = ([\w:]+).*|( in function:?|\(in function:) .*)");
  constexpr std::size_t kDetailLines = 4;
  Finding finding = evidence.start();
  std::size_t end = evidence.at + 1;
  while (end <= evidence.at + kDetailLines && kDetail.matches(evidence.text(end)) &&
         !parse_frame(evidence, end))
    ++end;
  evidence.show(finding, evidence.at + 1, end);
  std::string message = kOperands.replace_all(kPrefix.replace_all(evidence.line(), ""), "\\1\\2");
  if (const std::string_view what = trim(evidence.text(evidence.at + 1)); what.starts_with("what():")) {
    finding.headline += what.substr(what.find(':'));
    message += what;
    if (contains(what, "std::bad_alloc")) finding.kind = CauseKind::Machine;
  }
  finding.key = evidence.masked(message);
  show_crash(evidence, finding);
  // Without a stack dump, LLVM's tools end in order: it is an error like any other.
  if (evidence.line().starts_with("LLVM ERROR") && activities(evidence).empty())
    finding.kind = CauseKind::Other;
  return finding;
}

std::optional<Finding> stack_dump(const Evidence& evidence) {
  static const Regex kProgram(R"re(Program arguments: "?(\S+?)"?(?: |$))re");
  static const Regex kPass(R"re(Running pass ['"]?(.*?)['"]? on |^Exception Code: (\w+))re");
  Finding finding{
      .kind = CauseKind::Crash, .rank = evidence.rule.rank, .offset = evidence.lines[evidence.at].offset};
  evidence.show(finding, evidence.at, evidence.at + 1);
  show_crash(evidence, finding);
  std::string program = "the program";
  std::string pass;
  std::string doing;
  for (const std::size_t index : activities(evidence)) {
    const std::string_view text = evidence.text(index);
    if (const Match name = kProgram.find(text)) {
      program = base_name(name[1]);
      continue;
    }
    const Match running = kPass.find(text);
    if (running) pass += fmt::format(" {}{}", running[1], running[2]);
    if (running || doing.empty())
      doing = fmt::format(": {}", text.starts_with('E') ? text : trim(text.substr(text.find('.') + 1)));
  }
  const std::vector<Frame> frames = top_frames(evidence);
  finding.headline =
      fmt::format("{} crashed{}{}", program, frames.empty() ? "" : " in " + frames[0].function, doing);
  finding.key = frames.empty() ? program + pass : frames[0].function;
  return finding;
}

std::optional<Finding> fatal_signal(const Evidence& evidence) {
  constexpr std::size_t kLinesBefore = 6;
  Finding finding = evidence.start();
  if (!evidence.scene.subject.empty())
    finding.headline = fmt::format("{}: {}", evidence.scene.subject, evidence.line());
  evidence.show(finding, evidence.at - kLinesBefore, evidence.at);
  return finding;
}

}  // namespace tw::digest
