//! Keywords that a `**` parameter takes, and that are refused further on.

use std::rc::Rc;

use super::calls::Signature;
use super::resolver::{Resolver, language, policy};
use super::scopes::defined_in;
use super::value::{Context, Exactness, Function, Object, Value};
use crate::lang::facts::{ExprId, Name, Namespaces, Node, Passing};
use crate::lang::{DefRef, ExprRef, File, LooseKeyword};

/// Keywords are followed through so many functions.
const MOST_STEPS: usize = 12;

impl<'i> Resolver<'i> {
    /// If the keyword is surely refused, by this signature or by where it passes it on, the keywords that are taken.
    pub(super) fn refusal(&self, signature: &Signature<'i>, keyword: &str, from: &'i File) -> Option<Vec<Name>> {
        self.refusal_within(signature, keyword, from, MOST_STEPS)
    }

    fn refusal_within(
        &self,
        signature: &Signature<'i>,
        keyword: &str,
        from: &'i File,
        steps: usize,
    ) -> Option<Vec<Name>> {
        let mut taken: Vec<Name> = signature.keywords().cloned().collect();
        if taken.iter().any(|known| known == keyword) {
            return None;
        }
        if !signature.takes(Passing::KeywordRest) {
            return Some(taken);
        }
        let (function, context) = signature.function.as_ref()?;
        let ancestry = |value: &Value<'i>| {
            let mro = self.mro(value.as_object().filter(|(it, _)| it.exactness == Exactness::Exact)?.0, None);
            mro.doubt.is_none().then(|| mro.classes().collect())
        };
        let loose = LooseKeyword {
            name: keyword,
            function: *function,
            from,
            receiver: &|| ancestry(&Value::Object(context.receiver.clone()?)),
            subject: &|| ancestry(context.receiver.as_ref()?.arguments.first()?),
            ancestors: &|class| ancestry(&self.found(&[class]).value()),
            class_at: &|at: ExprRef<'i>| ancestry(&self.value(at.file, at.id)),
        };
        if let Some(fields) = language(function.file).refuses(&loose, self.files) {
            return Some(fields);
        }
        let target = function.get().detail().forwards?;
        for next in self.signatures(&self.forwarded_to(*function, context, target)?)? {
            taken.extend(self.refusal_within(&next, keyword, from, steps.checked_sub(1)?)?);
        }
        // Sweeping comes last, since most keywords are right.
        (!self.may_be_overridden(*function, context, target)).then_some(taken)
    }

    /// If `target` is a member of `self` or `super()`: which of the two, and the member's name.
    fn own_member(&self, function: DefRef<'i>, target: ExprId) -> Option<(Exactness, &'i str)> {
        let Node::Member { of, name, .. } = &function.file.facts[target].node else { return None };
        let exactness = self.value(function.file, *of).as_object()?.0.exactness;
        matches!(exactness, Exactness::This | Exactness::Super).then_some((exactness, name))
    }

    /// `self` and `super()` go by the class of the receiver, and not by the one that they are written in.
    fn forwarded_to(&self, function: DefRef<'i>, context: &Context<'i>, target: ExprId) -> Option<Value<'i>> {
        let Some((exactness, name)) = self.own_member(function, target) else {
            let value = self.value(function.file, target);
            // A method of a field may be that of a subclass, and a class in a variable may be one.
            let is_fixed = |object: &Rc<Object>| object.exactness == Exactness::Exact && object.read_from.is_none();
            let is_sure = |part: &Value<'i>| match part {
                Value::Function(function) => function.context.receiver.as_ref().is_none_or(is_fixed),
                _ => part.as_object().is_some_and(|(object, _)| is_fixed(object)),
            };
            return value.alternatives().iter().all(is_sure).then_some(value);
        };
        let receiver = context.receiver.clone()?;
        if exactness == Exactness::This {
            return Some(self.member(&Value::Object(receiver), name, Namespaces::ANY).value());
        }
        let owner = function.file.def(function.file.facts[function.get().scope].owner?);
        let mro = self.mro(&receiver, None);
        let mut later = mro.ancestors.iter().skip_while(|ancestor| ancestor.class != owner).skip(1);
        let defs_in = |class: DefRef<'i>| Some(defined_in(class.file.scope(class.get().body?), name, Namespaces::ANY));
        // A record's constructor is not written, and the root's stands for whatever class is mixed in next.
        let is_plain = |class: DefRef<'i>| {
            class.get().class() == Default::default()
                && class.get().detail().metaclass.is_none_or(|_| mro.doubt.is_none())
                && (receiver.exactness == Exactness::Exact || Some(&*class.get().name) != policy(class.file).root_class)
        };
        let next = later.find(|it| {
            it.is_overshadowed || !is_plain(it.class) || defs_in(it.class).is_none_or(|defs| !defs.is_empty())
        })?;
        let defs = defs_in(next.class).filter(|_| !next.is_overshadowed && is_plain(next.class))?;
        let is_written = defs.iter().all(|def| self.is_left_as_written(*def));
        is_written.then(|| Value::Function(Rc::new(Function { defs, context: context.clone() })))
    }

    /// Whether a subclass of the receiver's may put another method in the place of `target`.
    fn may_be_overridden(&self, function: DefRef<'i>, context: &Context<'i>, target: ExprId) -> bool {
        let (Some((_, name)), Some(receiver)) = (self.own_member(function, target), &context.receiver) else {
            return false;
        };
        let differs = |subclass: &DefRef<'i>| {
            let def = subclass.get();
            def.detail().bases.len() > 1
                || def.body.is_none_or(|body| !subclass.file.facts.named(body, name).is_empty())
        };
        matches!(receiver.exactness, Exactness::Declared | Exactness::This)
            && self.subclasses(receiver.class, name).iter().any(differs)
    }
}
