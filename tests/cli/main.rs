//! Tests of the real binary, in real git repositories. One test program, so that there is one link step.

mod cases;
mod changes;
mod ci_formats;
mod code;
mod engines;
mod gate;
mod javascript;
mod sandbox;
mod scan;
mod single_checks;
