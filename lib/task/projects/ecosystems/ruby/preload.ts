/** In HOME, for RUBYLIB. */
export const LIBRARY = '.gem/lathe';
/** RubyGems loads this at every start, and Ruby has none of its own. RUBYOPT would be lost to a project that sets it. */
export const PRELOAD_PATH = `${LIBRARY}/rubygems/defaults/ruby.rb`;

/** Makes a Ruby that Lathe installed do for the one that the project names. */
export const PRELOAD = String.raw`
require 'rbconfig'

# conda-forge's builds native gems with a compiler of its own, by a name that no other has.
[RbConfig::CONFIG, RbConfig::MAKEFILE_CONFIG].each do |config|
  config.each { |name, value| config[name] = value.sub(/\A\w+-conda\w*-linux-gnu-/, '') if value =~ /\A\w+-conda\w*-linux-gnu-/ }
end

# Not every patch release is on offer, and Bundler would refuse the next one.
TracePoint.new(:end) do |trace|
  next unless trace.path.end_with?('/bundler/definition.rb') && trace.self.is_a?(Class)
  trace.disable
  trace.self.prepend(Module.new do
    def validate_ruby!
      super unless ruby_version && ruby_version.versions.all? { |version| version.start_with?(RUBY_VERSION[/\d+\.\d+\./]) }
    end
  end)
end.enable
`;
