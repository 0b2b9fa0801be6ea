#include "digest/digester.h"

#include "digest/line_splitter.h"
#include "digest/log_reader.h"
#include "model/build.h"

namespace tw::digest {

struct Digester::Stages {
  explicit Stages(Options given)
      : options(std::move(given)),
        reader(options.patterns, options.step && options.step->starts_with(kTestStepPrefix)),
        splitter([this](const Line& line) { reader.read(line); }) {}

  Options options;
  LogReader reader;
  LineSplitter splitter;
};

Digester::Digester(Options options) : stages_(std::make_unique<Stages>(std::move(options))) {}
Digester::Digester(Digester&&) noexcept = default;
Digester& Digester::operator=(Digester&&) noexcept = default;
Digester::~Digester() = default;

void Digester::feed(std::string_view bytes) { stages_->splitter.feed(bytes); }

Digest Digester::finish(std::optional<int> exit_code) {
  stages_->splitter.finish();
  Digest digest = stages_->reader.finish(exit_code, stages_->options.build_dir);
  for (Cause& cause : digest.causes) cause.step = stages_->options.step;
  return digest;
}

}  // namespace tw::digest
