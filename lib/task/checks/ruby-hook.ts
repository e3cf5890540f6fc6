/**
 * Ruby loads this before any program of the checks'. It writes a JUnit file of what RSpec, Minitest and test-unit run,
 * and leaves their output as it is. It requires no library, since that would fix a gem's version before Bundler does.
 */
export const RUBY_HOOK = String.raw`
module LatheTests
  OWN = " -r#{__FILE__}"

  def self.write(suite, name, element)
    suite, name = [suite, name].map { |text| text.to_s.dup.force_encoding('UTF-8').scrub.encode(xml: :attr) }
    report = File.join(__dir__, "ruby-#{Process.pid}.xml")
    start = File.exist?(report) ? '' : '<testsuite>'
    File.open(report, 'a') { |file| file.write("#{start}<testcase classname=#{suite} name=#{name}>#{element}</testcase>") }
  rescue StandardError
    # The tests may have stubbed File.
  end

  def self.record(suite, name, is_skipped, has_passed)
    write(suite, name, is_skipped ? '<skipped/>' : has_passed ? '' : '<failure/>')
  end

  def self.not_loaded(path)
    write('', path.sub(%r{\A\./}, ''), '<error message="collection failure"/>')
  end

  # The tests get the environment that they would have without Lathe.
  def self.leave
    %w[RUBYOPT BUNDLER_ORIG_RUBYOPT].each { |name| ENV[name] &&= " #{ENV[name]}".sub(OWN, '').strip }
  end

  module OfRSpec
    def start(*)
      LatheTests.leave
      super
    end

    def example_finished(example)
      status = example.execution_result.status
      LatheTests.record(example.example_group.metadata[:full_description], example.description, status == :pending, status == :passed)
      super
    end

    def notify_non_example_exception(_, context)
      path = context[/while loading (\S+)\.(\n|\z)/, 1]
      LatheTests.not_loaded(path) if path
      super
    end
  end

  module OfMinitest
    def start(*)
      LatheTests.leave
      super
    end

    def record(result)
      suite = result.respond_to?(:klass) ? result.klass : result.class.name
      # A spec's number changes when one is added above it.
      LatheTests.record(suite, result.name.to_s.sub(/\Atest_\d{4}_/, ''), result.skipped?, result.passed?)
      super
    end
  end

  # The arguments of its 'run' differ from version to version.
  module OfTestUnit
    private

    def run_setup
      LatheTests.leave
      super
    end

    %i[add_omission add_pending].each do |name|
      define_method(name) { |fault| super(@lathe_skip = fault) }
    end

    def run_teardown
      super
    ensure
      LatheTests.record(self.class.name, local_name, defined?(@lathe_skip), passed?)
    end
  end

  PATCHES = {
    '/rspec/core/reporter.rb' => ['RSpec::Core::Reporter', OfRSpec],
    '/minitest.rb' => ['Minitest::CompositeReporter', OfMinitest],
    '/test/unit/testcase.rb' => ['Test::Unit::TestCase', OfTestUnit],
  }
  TracePoint.new(:end) do |trace|
    PATCHES.each do |file, (name, patch)|
      trace.self.prepend(patch) if trace.path.end_with?(file) && trace.self.name == name
    end
  end.enable

  at_exit do
    frames = $!.is_a?(SystemExit) ? $!.cause&.backtrace : $!&.backtrace
    path = frames&.map { |frame| frame[%r{\A(.*/(test_[^/]*|[^/]*_test)\.rb):\d+:in .<top}, 1] }&.compact&.last
    not_loaded(path) if path
  end
end
`;
