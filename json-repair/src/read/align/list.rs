//! Lists and tuples.

use super::{ANY, Aligner, Stop};
use crate::check::{Cause, rule};
use crate::shape::{Kind, Node, Segment};

pub(super) struct Items<'a> {
    node: &'a Node,
    start: usize,
    count: usize,
    form: Form<'a>,
    pub done: bool,
}

enum Form<'a> {
    List(&'a Node),
    Tuple,
    /// An object that stands for a list of itself.
    Lone(&'a Node),
    /// A tuple written as an object: where each item starts, and then where the object ends.
    Keyed(Box<[usize]>),
}

impl<'a> Aligner<'a> {
    #[inline]
    pub(super) fn items(&mut self, node: &'a Node) -> Result<Items<'a>, Stop> {
        let start = self.scan.pos;
        let form = match &node.kind {
            Kind::List { item, .. } => Form::List(&self.shape[*item]),
            Kind::Tuple { items, .. } if self.scan.byte_at(start) == Some(b'{') => {
                self.keyed_tuple(items.len())?
            }
            Kind::Tuple { .. } => Form::Tuple,
            _ => Form::List(&ANY),
        };
        if !matches!(form, Form::Keyed(_)) {
            self.scan.open()?;
        }
        Ok(Items { node, start, count: 0, form, done: false })
    }

    #[cold]
    fn keyed_tuple(&mut self, len: usize) -> Result<Form<'a>, Stop> {
        let start = self.scan.pos;
        let keys: Vec<_> = (0..len).map(|index| index.to_string()).collect();
        match self.member_positions(&keys)? {
            Some(positions) => Ok(Form::Keyed(positions.into_iter().chain([self.scan.pos]).collect())),
            None => Err(self.wanted(format_args!("an object with the keys {}", keys.join(", ")), start)),
        }
    }

    /// One object where a list of objects was due. An empty one could as well mean no items.
    pub(super) fn lone_object(&mut self, node: &'a Node, item: &'a Node) -> Option<Items<'a>> {
        let start = self.scan.pos;
        let takes_object =
            !matches!(item.kind, Kind::Any | Kind::List { .. }) && !super::union::is_scalar(item);
        let is_empty = self.scan.rest()[1..].trim_start().starts_with('}');
        if !takes_object || is_empty || self.wrapping_at == Some(start) {
            return None;
        }
        self.wrapping_at = Some(start);
        Some(Items { node, start, count: 0, form: Form::Lone(item), done: false })
    }

    /// Steps into the list at the cursor if all it holds is one object.
    pub(super) fn enter_list_of_one(&mut self) -> Result<bool, Stop> {
        self.scan.open()?;
        if !self.scan.next_entry(true, b']')? || self.scan.peek()? != b'{' {
            return Ok(false);
        }
        let item = self.scan.mark();
        self.scan.skip_value()?;
        let is_alone = !self.scan.next_entry(false, b']')?;
        self.scan.rewind(item);
        Ok(is_alone)
    }

    /// The node of the next item, which the cursor is then at.
    #[inline(always)]
    pub(super) fn next_item(&mut self, items: &mut Items<'a>) -> Result<Option<&'a Node>, Stop> {
        let item = match items.form {
            _ if items.done => return Ok(None),
            Form::List(item) => self.scan.next_entry(items.count == 0, b']')?.then_some(item),
            _ => self.next_unusual_item(items)?,
        };
        if item.is_some() {
            self.enter(|_| Segment::Index(items.count));
            items.count += 1;
        } else {
            items.done = true;
            if !matches!(items.node.kind, Kind::List { set: false, .. } | Kind::Any)
                || items.node.rules.is_some()
            {
                self.close_items(items)?;
            }
        }
        Ok(item)
    }

    #[inline(never)]
    fn next_unusual_item(&mut self, items: &Items<'a>) -> Result<Option<&'a Node>, Stop> {
        let shape = self.shape;
        let declared = match &items.node.kind {
            Kind::Tuple { items: declared, .. } => declared.get(items.count).map(|id| &shape[*id]),
            _ => None,
        };
        Ok(match &items.form {
            Form::Lone(item) if items.count == 0 => Some(item),
            Form::Lone(_) => {
                self.wrapping_at = None;
                None
            }
            Form::Keyed(positions) => {
                self.scan.pos = positions[items.count];
                declared
            }
            _ => self.scan.next_entry(items.count == 0, b']')?.then_some(declared.unwrap_or(&ANY)),
        })
    }

    #[inline(never)]
    fn close_items(&mut self, items: &Items<'a>) -> Result<(), Stop> {
        let (node, count) = (items.node, items.count);
        match (&node.kind, &items.form) {
            (Kind::Tuple { items: declared, required, .. }, _)
                if count < *required || count > declared.len() =>
            {
                self.misfit_here(Cause::Data, || format!("expected {} items, got {count}", declared.len()))?;
            }
            (Kind::List { set, .. }, Form::List(item)) if self.pass.checks && count > 1 => {
                if *set || node.rules.as_ref().is_some_and(|rules| rules.unique) {
                    self.find_repeated_items(items.start, item, *set)?;
                }
            }
            _ => {}
        }
        self.check_count(node, count, items.start);
        Ok(())
    }

    #[inline]
    pub(super) fn check_count(&mut self, node: &Node, count: usize, at: usize) {
        if let Some(rules) = node.rules.as_deref().filter(|_| self.pass.checks) {
            let mut broken = Vec::new();
            rule::items(rules, count, |rule| broken.push(rule));
            if !broken.is_empty() {
                self.broke(&broken, at, Some(count));
            }
        }
    }
}
