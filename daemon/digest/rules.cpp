#include "digest/rules.h"

#include "digest/recognisers/recognisers.h"

namespace tw::digest {
namespace {

using enum CauseKind;

// What a tool says itself starts at the margin, or is the exception in pytest's report.
const std::string kSaid =
    R"(^(?:E +\w*(?:OS|IO|Memory)Error|\S+: |\S+ error: |LLVM ERROR: |LINK : |\S+ : ).*)";
const std::string kPlace = R"(^(?:[A-Za-z]:[^:]*|[^\s:][^:]*|))";
const std::string kLinker =
    R"((?:\S*[/\\-])?(?:ld(?:64)?(?:\.(?:bfd|gold|lld|mold))?|lld(?:-link)?|mold)(?:-\d+)?(?:\.exe)?)";

std::vector<Rule> never_causes() {
  const auto ignored = [](std::string pattern) { return Rule{.pattern = std::move(pattern)}; };
  return {
      ignored(R"(^ *\d* \| |^\[ +DEATH +\]|^(?:\S+: )*(?:[Ww]arning|note|remark): |^\S+:\d+: +required )"),
      ignored(
          R"(^collect2(?:\.exe)?: error: ld returned|: error: linker command failed with exit code|error LNK1(?:120|169):)"),
      ignored(
          R"(^\S+: (?:symbol\(s\) not found|\d+ duplicate symbols? for|final link failed: (?:bad value|nonrep)))"),
      ignored(
          R"(too many errors emitted|error C1003:|^\S+: \d+ errors\.$|^ninja: (?:build stopped: (?:sub|cannot)|.*subcommand failed))"),
      ignored(
          R"(^g?make(?:\[\d+\])?: \*\*\* \[.*\] Error \d|^distcc\[\d+\] ERROR: compile .* failed$|^FileCheck command line:)"),
      ignored("^" + kLinker + R"(: .*(?:: [Ii]n function .*:$|: warning: ))"),
  };
}

std::vector<Rule> machine_faults() {
  return {
      {Rank::Fault, Machine, machine_fault,
       kSaid +
           R"((?i:no space left on device|disk quota exceeded|not enough space on the disk|read-only file system|)"
           R"(input/output error|stale (?:NFS )?file handle|error LNK1180|errno=28\b)(?:$|[.:)\]]| \())",
       "disk"},
      {Rank::Fault, Machine, machine_fault,
       R"(^\S+: (?:fatal error|internal compiler error|error): (?:Killed|ld terminated with signal 9|unable to execute command: Killed))"
       R"(|^(?:\S+: line \d+: +\d+ )?Killed(?:$|: 9|  )|died with <Signals.SIGKILL|^(?:\S+: \*\*\* .* |Subprocess )[Kk]illed$)"
       R"(|^virtual memory exhausted|^(?:\S+|LLVM ERROR): (?:error: |fatal: )?[Oo]ut of memory|^MemoryError|error (?:C1060|C1002|LNK1102):|)" +
           kSaid +
           R"((?:Cannot allocate memory|memory exhausted|fork: (?:retry: )?Resource temporarily unavailable|)"
           R"(paging file is too small|Too many open files in system))",
       "memory"},
      {Rank::Environment, Machine, machine_fault,
       R"(being used by another process|: Text file busy|Unable to create '.*\.lock'|error LNK1168:|)"
       R"(error LNK1104: cannot open file '[^']*\.(?:exe|dll|pdb|ilk)'|error C1041:|error C1083: Cannot open compiler generated.*denied|)"
       R"(^\S+: .*(?:(?:write|open|opening|rename|remove) (?:output|temporary|dependency file)|remove\().*(?i:permission denied|access is denied)|)"
       R"(^PermissionError: \[WinError (?:5|32)\])",
       "locked file"},
      {Rank::Environment, Machine, machine_fault,
       R"(^(?:\S+: |fatal: | +).*(?:Could(?: not|n't) resolve (?:host|proxy)|Temporary failure in name resolution|Name or service not known|)"
       R"(Connection (?:refused|timed out|reset by peer)|Network is unreachable|No route to host|Failed to connect to |Couldn't connect to server|)"
       R"(HTTP Error 5\d\d|returned error: 5\d\d|urlopen error))"
       R"(|^fatal: (?:unable to access '|Could not read from remote|.* does not appear to be a git repo|[Tt]he remote end hung up|early EOF|)"
       R"(Authentication failed|repository '.*' (?:not found|does not exist)|unable to connect)|^error: RPC failed|Permission denied \(publickey)",
       "network"},
      {Rank::Environment, Machine, machine_fault,
       R"(^distcc\[\d+\] .*(?:ERROR|CRITICAL|fallbacks are disabled)|^s?ccache: (?:error|FATAL|encountered fatal)|^ICECC\[\d+\].*(?:failed|error))",
       "compiler wrapper"},
      {Rank::Environment, Machine, missing_tool,
       R"(: command not found$|^\S*sh: (?:(?:line )?\d+: )?\S+: (?:not found|No such file or directory)$|^\S+: \d+: \S+: not found$|)"
       R"(^\S*env: \S+: No such file|: bad interpreter|is not recognized as an internal or external|^CreateProcess failed|)"
       R"(cannot execute \S+ exec|error trying to exec|unable to execute command: (?:Executable|No such|posix_spawn)|)"
       R"(^g?make(?:\[\d+\])?: \S+: (?:Command not found|No such file or directory)$|invalid linker name in argument|)"
       R"(^collect2: fatal error: cannot find|^xcrun: error: |^ninja: fatal: (?:posix_spawn|CreateProcess))"},
  };
}

std::vector<Rule> crashes() {
  return {
      {Rank::Sanitizer, Crash, sanitizer_report,
       R"(^(?:==\d+== ?)?(?:ERROR|WARNING|FATAL): \w+Sanitizer:? |^\S+: runtime error: )"},
      {Rank::Assertion, Crash, failed_assertion,
       R"(^\S.*: Assertion [`'].*' failed\.|^Assertion failed: .*(?:file .*, line \d+|\(.*: \d+\))|^UNREACHABLE executed|)"
       R"(^\S+:\d+: (?:libc\+\+ Hardening )?assertion .* failed: |^(?:\[[^\]]*(?:FATAL)[^\]]*\]|F\d{4} [^\]]*\]) )"},
      {Rank::Fatal, Crash, fatal_message,
       R"(^LLVM ERROR: |fatal error: error in backend: |: internal compiler error: |error C1001:|^terminate called |)"
       R"(^libc\+\+abi(?:\.dylib)?: terminating|^(?:free|malloc|realloc|munmap_chunk)\(\): |^double free or corruption|)"
       R"(^corrupted (?:size|double)|^\*\*\* .* detected \*\*\*|^Fatal Python error: |^pure virtual method called|^thread '.*' .*panicked at)"},
      {Rank::StackDump, Crash, stack_dump,
       R"(^Stack dump(?::| without symbol)|^Exception Code: 0x|^ *#0 0x\w+ .*PrintStackTrace)"},
      {Rank::Signal, Crash, fatal_signal,
       R"(^(?:\S+: line \d+: +\d+ )?(?:Segmentation fault|Aborted|Abort trap|Illegal instruction|Bus error|Floating point exception|)"
       R"(Trace/\w+ trap)(?:$|: \d| +\(core|  )|died with <Signals\.|unable to execute command: [A-Z]|command failed due to signal|)"
       R"(terminated with signal \d|SEH exception with code)"},
  };
}

std::vector<Rule> test_checks() {
  return {
      {Rank::TestCheck, Test, gtest_failure,
       R"(^(?:\S+:\d+|unknown file): Failure$|^(?:\S+\(\d+\)|unknown file): error: (?:Expected(?: equality|: )|Value of: |Death test|C\+\+ exception|Failed$))"},
      {Rank::TestCheck, Test, pytest_failure, R"(^E(?:   | +\w+Error| assert ))"},
      {Rank::TestCheck, Test, verify_failure,
       R"(^error: '[\w-]+' diagnostics (?:expected but not seen|seen but not expected))"},
      {Rank::Mismatch, Test, filecheck_mismatch,
       R"(:\d+:\d+: error: (?:\S+: )?(?:expected string not found|excluded string found|is (?:not )?on the (?:same line|line after)|)"
       R"(string occurred|undefined variable|found non-empty check))"},
      {Rank::EmptyInput, Test, own_complaint, R"(^FileCheck error: '.*' is empty)"},
  };
}

std::vector<Rule> build_errors() {
  return {
      {Rank::SourceError, Link, linker_error,
       "^" + kLinker +
           R"(:(?: |\S+:\d+: )|^\S.*: (?:error: )?(?:undefined reference to|multiple definition of|relocation truncated) |)"
           R"(error LNK\d+:|^Undefined symbols for |^duplicate symbol .* in:$)"},
      {Rank::Configure, Configure, cmake_error, R"(^CMake Error(?: at | in |: ))"},
      {Rank::Configure, Configure, gn_error,
       R"(^ERROR (?:at //|at the command|at [A-Za-z]?:?/|Unresolved dep|Dependency cycle|Can't |Duplicate |Input to target|No ))"},
      {Rank::Configure, Configure, tool_error,
       R"(^ninja: (?:error|fatal): |^g?make(?:\[\d+\])?: \*\*\* No rule)"},
      {Rank::Traceback, Other, python_traceback,
       R"(Traceback \(most recent call last\):$|^(?:Syntax|Indentation|Tab)Error: )"},
      {Rank::SourceError, Other, compiler_error,
       kPlace +
           R"((?::\d+(?::\d+)?|\(\d+(?:,\d+)?\) ?): (?:(?:fatal )?error(?: [A-Z]+\d+)?|Error|Fatal error|sorry, unimplemented): )"},
      {Rank::ToolError, Other, tool_error,
       R"(^(?:\S+ ?: )*(?:(?:[Ff]atal |Command line )?(?:error|Error|ERROR)(?: [A-Z]+\d+ ?|\[\w+\])?|fatal|FATAL): |)"
       R"(^\S+: (?:Unknown command line argument|for the \S+ option: |error while loading shared|symbol lookup error))"},
      {Rank::Complaint, Other, complaint,
       R"(^\S+\.\w+:\d+(?::\d+)?: \S|^[^\s:]*[a-z][^\s:]*: .*\b(?i:cannot|can't|could not|couldn't|unable to|unknown|invalid|failed|not found|)"
       R"(no such|denied|unrecognized|syntax error)\b|^Unable to find executable)"},
  };
}

std::vector<std::string> patterns_of(const std::vector<Rule>& rules) {
  std::vector<std::string> patterns;
  patterns.reserve(rules.size());
  for (const Rule& rule : rules) patterns.push_back(rule.pattern);
  return patterns;
}

// A line belongs to the first row that it matches.
const std::vector<Rule>& table() {
  static const std::vector<Rule> kTable = [] {
    std::vector<Rule> rules;
    for (const auto& rows : {never_causes(), machine_faults(), crashes(), test_checks(), build_errors()}) {
      rules.insert(rules.end(), rows.begin(), rows.end());
    }
    return rules;
  }();
  return kTable;
}

}  // namespace

Rules::Rules(const std::vector<DigestPattern>& patterns) {
  for (const DigestPattern& pattern : patterns)
    user_rules_.push_back({Rank::User, pattern.kind, tool_error, pattern.regex});
  if (!patterns.empty()) user_set_.emplace(patterns_of(user_rules_));
}

const Rule* Rules::match(std::string_view line) const {
  static const RegexSet kSet(patterns_of(table()));
  if (const auto index = user_set_ ? user_set_->first_match(line) : std::nullopt) return &user_rules_[*index];
  const auto index = kSet.first_match(line);
  return index && table()[*index].rank != Rank::None ? &table()[*index] : nullptr;
}

}  // namespace tw::digest
