//! What each expression came to. An answer never depends on which expression was asked about first.
//!
//! An expression that is reached again while it is being worked out is unknown there. What was derived from that
//! unknown holds only for this way into the cycle, so it is dropped when the cycle closes.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::resolver::Lookup;
use crate::lang::ExprRef;

enum Entry<'i> {
    Settled(Lookup<'i>),
    /// Being worked out, or derived from what is. `order` is its index in `Memo::open`.
    Open {
        order: usize,
        so_far: Lookup<'i>,
    },
}

#[derive(Default)]
pub struct Memo<'i> {
    entries: FxHashMap<ExprRef<'i>, Entry<'i>>,
    /// What an expression comes to when its cycle is entered by it, and the members of that cycle.
    cycles: FxHashMap<ExprRef<'i>, (Lookup<'i>, Rc<[ExprRef<'i>]>)>,
    open: Vec<ExprRef<'i>>,
    /// The earliest of `open` that the present work has touched.
    touched: Touched,
}

#[derive(Clone, Copy, Default)]
pub struct Touched(Option<usize>);

impl Touched {
    fn and(self, other: Self) -> Self {
        Self(self.0.into_iter().chain(other.0).min())
    }
}

/// An expression that is being worked out.
pub struct Started {
    order: usize,
    outer: Touched,
}

impl<'i> Memo<'i> {
    pub fn get(&mut self, expr: ExprRef<'i>) -> Option<Lookup<'i>> {
        match self.entries.get(&expr) {
            Some(Entry::Settled(lookup)) => Some(lookup.clone()),
            Some(Entry::Open { order, so_far }) => {
                self.touched = self.touched.and(Touched(Some(*order)));
                Some(so_far.clone())
            }
            None => {
                let (lookup, members) = self.cycles.get(&expr)?;
                let is_open = |member| matches!(self.entries.get(member), Some(Entry::Open { .. }));
                (self.open.is_empty() || !members.iter().any(is_open)).then(|| lookup.clone())
            }
        }
    }

    pub fn start(&mut self, expr: ExprRef<'i>) -> Started {
        let order = self.open.len();
        self.open.push(expr);
        self.entries.insert(expr, Entry::Open { order, so_far: Lookup::UNKNOWN });
        Started { order, outer: self.watch() }
    }

    pub fn finish(&mut self, Started { order, outer }: Started, lookup: Lookup<'i>) {
        let (expr, touched) = (self.open[order], std::mem::replace(&mut self.touched, outer));
        match touched.0 {
            None => {
                self.open.truncate(order);
                self.entries.insert(expr, Entry::Settled(lookup));
            }
            Some(earliest) if earliest < order => {
                self.touched = outer.and(touched);
                self.entries.insert(expr, Entry::Open { order, so_far: lookup });
            }
            Some(_) => {
                let members: Rc<[_]> = self.open.drain(order..).collect();
                members.iter().for_each(|member| drop(self.entries.remove(member)));
                self.cycles.insert(expr, (lookup, members));
            }
        }
    }

    /// Starts to watch whether some work touches an open expression.
    pub fn watch(&mut self) -> Touched {
        std::mem::take(&mut self.touched)
    }

    /// Whether the work since `watch` touched none, so that its result may be kept.
    pub fn is_settled_since(&mut self, outer: Touched) -> bool {
        let touched = self.touched;
        self.touched = outer.and(touched);
        touched.0.is_none()
    }
}
