# Writes config/ruby/{constants,libraries,methods}.txt from the Ruby binaries that are named.
#
#   ruby scripts/ruby_tables.rb ruby /opt/ruby-4.0/bin/ruby

require "json"

REFLECT = <<~'RUBY'
  core = Object.constants
  folders = RbConfig::CONFIG.values_at("rubylibdir", "rubyarchdir")
  files = folders.flat_map { |folder| Dir.glob("{*,*/*}.{rb,so}", base: folder) }
  libraries = files.map { |file| file.sub(/\.\w+\z/, "") }.uniq.grep_v(%r{\A(bundler|rubygems|rdoc|irb|reline|enc)/})
  $VERBOSE = nil
  # These add methods to every object that no program expects, or start something when they are loaded.
  (libraries.grep_v(%r{/|mkmf|debug|profile|\Aun\z|continuation|irb|bundle}) + %w[net/http io/console]).each do |library|
    require library
  rescue LoadError
    warn "#{RUBY_VERSION} cannot load #{library}"
  end
  methods = ->(owner) { owner.instance_methods + owner.private_instance_methods }
  constants = Object.constants.to_h do |name|
    value = Object.const_get(name) if core.include?(name) && !Object.autoload?(name)
    next [name, []] unless value.is_a?(Module)
    next [name, methods[singleton_class]] if value == Object
    own = methods[value == Class ? Module : value] + methods[value] + (value.methods - Class.instance_methods) - methods[Object]
    [name, own + [:initialize]]
  end
  require "json"
  everywhere = ObjectSpace.each_object(Module).flat_map { |owner| owner.instance_methods(false) + owner.private_instance_methods(false) }
  puts JSON.generate([RUBY_VERSION, libraries, constants, everywhere.uniq])
RUBY

versions, libraries, constants, methods = ARGV.map { |ruby| JSON.parse(IO.popen([ruby, "-e", REFLECT], &:read)) }.transpose
constants = constants.reduce { |all, more| all.merge(more) { |_, first, second| first | second } }
origin = "Made by scripts/ruby_tables.rb from Ruby #{versions.join(", ")}."
write = ->(name, lines) { File.write(File.join(__dir__, "../config/ruby", name), [origin, *lines, ""].join("\n")) }
write["methods.txt", methods.flatten.grep(/\A[a-z]\w*[?!]?\z/).uniq.sort]
write["libraries.txt", libraries.flatten.uniq.sort]
write["constants.txt", constants.sort.map { |name, own| "#{name}\t#{own.grep(/\A\w/).uniq.sort.join(" ")}".rstrip }]
