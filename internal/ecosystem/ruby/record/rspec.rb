# frozen_string_literal: true

# Records and selects RSpec's examples. A formatter would replace the default one, so this extends the reporter.
# It loads no library, since that could be another version than the one that the project's bundle wants.
module HandoffRecorder
  FOLDER = ENV.fetch("HANDOFF_TESTS", nil)
  START = Dir.pwd

  class << self
    def start
      @records = File.open("#{FOLDER}/cases.jsonl", "a").tap { |file| file.sync = true }
      @dir, keep_going, *@only = File.read("#{FOLDER}/ruby/request", encoding: "UTF-8").split("\0")
      @keep_going = keep_going == "true"
      @call = "#{Process.pid}.#{Time.now.to_f}"
      RSpec::Core::World.prepend(World)
      RSpec::Core::Reporter.prepend(Reporter)
    rescue StandardError
      nil # the examples run unrecorded
    end

    attr_reader :keep_going

    def prepare(groups)
      ENV.delete("HANDOFF_TESTS") # a runner that an example starts is left alone
      return if RSpec.configuration.dry_run?

      RSpec.configuration.fail_if_no_examples = false unless @only.empty?
      groups.flat_map(&:descendants).each do |group|
        examples = RSpec.world.filtered_examples[group]
        examples.select! { |example| @only.include?(file_of(example)) } unless @only.empty?
        examples.each { |example| record(example, "not_run") }
      end
    rescue StandardError
      nil
    end

    # An example with no title of its own gets one from its expectation, when it has run.
    def record(example, status)
      path = file_of(example)
      name = "#{relative(path)} #{example.metadata[:full_description]}".strip
      fields = { id: "#{@call} #{example.id}", name: name, path: path, title: example.metadata[:description] }
      pairs = fields.merge(status: status).map { |key, value| "\"#{key}\":#{quote(value)}" }
      @records.write("{#{pairs.join(",")}}\n")
    rescue StandardError
      nil
    end

    private

    # A shared example belongs to the file that includes it.
    def file_of(example)
      File.expand_path(example.metadata[:rerun_file_path], START)
    end

    def relative(path)
      path.delete_prefix("#{@dir}/")
    end

    def quote(value)
      text = value.to_s.dup.force_encoding("UTF-8").scrub
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |character| format('\u%04x', character.ord) }}\""
    end
  end

  module World
    # The runner asks for these just before it runs them.
    def ordered_example_groups
      super.tap { |groups| HandoffRecorder.prepare(groups) if equal?(RSpec.world) && ENV.key?("HANDOFF_TESTS") }
    end
  end

  module Reporter
    { example_passed: "passed", example_failed: "failed", example_pending: "skipped" }.each do |event, status|
      define_method(event) do |example|
        settings = RSpec.configuration
        HandoffRecorder.record(example, status) if equal?(settings.reporter) && !settings.dry_run?
        super(example)
      end
    end

    def fail_fast_limit_met?
      !HandoffRecorder.keep_going && super
    end
  end

  start if FOLDER
end
