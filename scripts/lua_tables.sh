#!/bin/sh
# Writes config/lua/globals.txt from the Lua interpreters that are named.
#
#   scripts/lua_tables.sh lua5.1 lua5.3 lua5.4 luajit
set -eu
export LC_ALL=C

reflect='
for name, value in pairs(_G) do
  print(name)
  if type(value) == "table" and name ~= "_G" and name ~= "arg" and name ~= "package" and name ~= "jit" then
    for member in pairs(value) do print(name, member) end
  end
end
print("arg")'

{
  echo "Made by scripts/lua_tables.sh from $*."
  for lua in "$@"; do "$lua" -e "$reflect"; done | sort -u |
    awk 'NF == 1 { printf "%s%s", end, $1; end = "\n"; gap = "\t"; next } { printf "%s%s", gap, $2; gap = " " } END { print "" }'
} >"$(dirname "$0")/../config/lua/globals.txt"
