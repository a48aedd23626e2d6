//! Threads whose stacks are deep enough for any file that is not refused.

use std::sync::LazyLock;

use rayon::prelude::*;

/// Enough for any recursion over a tree of `MAX_DEPTH` levels. Only the pages that are used cost memory.
const STACK_BYTES: usize = 256 << 20;

static POOL: LazyLock<Option<rayon::ThreadPool>> =
    LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());

/// Runs `work` on a deep stack. Every door enters the checks through this.
pub fn on_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES, work)
}

/// `work` on each item, in order. One item starts no thread, which keeps the hook quick.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    map_with(items, || (), |(), item| work(item))
}

/// As `map`, with state that neighbouring items share.
pub fn map_with<T: Sync, S, R: Send>(
    items: &[T],
    start: impl Fn() -> S + Sync + Send,
    work: impl Fn(&mut S, &T) -> R + Sync + Send,
) -> Vec<R> {
    // A worker that waited on the pool could be handed a job that needs a lock it already holds.
    let is_worth_it = items.len() > 1 && rayon::current_thread_index().is_none();
    match is_worth_it.then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| items.par_iter().map_init(start, work).collect()),
        None => {
            let mut state = start();
            items.iter().map(|item| work(&mut state, item)).collect()
        }
    }
}
