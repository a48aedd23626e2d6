//! The state of an agent's task, in every checkout that it touches, and what follows from it when a turn ends.

pub mod conversation;
pub mod ending;
pub mod imported;
mod merged;
pub mod points;
pub mod status;
pub mod wording;
pub mod work;
