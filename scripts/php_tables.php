<?php
// Writes config/php/{functions,classes}.txt from the PHP binaries that are named, with every extension they load.
//
//   php scripts/php_tables.php php8.2 /opt/php-8.5/bin/php

const REFLECT = <<<'PHP'
$classes = [];
foreach ([...get_declared_classes(), ...get_declared_interfaces(), ...get_declared_traits()] as $name) {
    $class = new ReflectionClass($name);
    $members = array_map(fn ($member) => $member->name, [...$class->getMethods(), ...$class->getProperties()]);
    $classes[$name] = [...$members, ...array_keys($class->getConstants())];
}
echo json_encode([PHP_VERSION, get_defined_functions()['internal'], $classes]);
PHP;

$versions = $functions = $classes = [];
foreach (array_slice($argv, 1) as $binary) {
    [$versions[], $names, $found] = json_decode(shell_exec(escapeshellarg($binary).' -r '.escapeshellarg(REFLECT)), true);
    $functions += array_fill_keys($names, []);
    $classes = array_merge_recursive($classes, $found);
}

foreach (['functions' => $functions, 'classes' => $classes] as $table => $entries) {
    $lines = [];
    foreach ($entries as $name => $members) {
        if (!str_contains($name, '\\')) {
            $members = array_unique($members);
            sort($members, SORT_STRING);
            $lines[strtolower($name)] = rtrim(strtolower($name)."\t".implode(' ', $members));
        }
    }
    ksort($lines, SORT_STRING);
    $origin = 'Made by scripts/php_tables.php from PHP '.implode(', ', $versions).'.';
    file_put_contents(__DIR__."/../config/php/$table.txt", implode("\n", [$origin, ...array_values($lines)])."\n");
}
