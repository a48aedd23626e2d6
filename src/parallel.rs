//! Threads whose stacks are deep enough for any file that is not refused.

use std::sync::{LazyLock, Mutex, PoisonError};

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
    let results: Vec<Mutex<Option<R>>> = items.iter().map(|_| Mutex::new(None)).collect();
    for_each_index(items.len(), &|at| {
        *results[at].lock().unwrap_or_else(PoisonError::into_inner) = Some(work(&items[at]))
    });
    results.into_iter().filter_map(|result| result.into_inner().ok()?).collect()
}

/// Both at once, where the cores are not yet busy. One thread starts sooner than the pool.
pub fn join<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    if rayon::current_thread_index().is_some() {
        return (first(), second());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &first);
        let second = second();
        let joined = thread.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        (joined.unwrap_or_else(|_| first()), second)
    })
}

/// Not generic, so that rayon is compiled once and not for each caller.
fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    // A worker that waited on the pool could be handed a job that needs a lock it already holds.
    let is_worth_it = count > 1 && rayon::current_thread_index().is_none();
    match is_worth_it.then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| (0..count).into_par_iter().for_each(work)),
        None => (0..count).for_each(work),
    }
}
