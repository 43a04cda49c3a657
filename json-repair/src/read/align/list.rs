//! Lists and tuples.

use super::{ANY, AlignError, Aligner};
use crate::check::{IssueKind, rule};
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
    #[inline(always)]
    pub(super) fn items(&mut self, node: &'a Node) -> Result<Items<'a>, AlignError> {
        let start = self.scan.pos;
        let is_object = self.scan.byte_at(start) == Some(b'{');
        let form = match &node.kind {
            Kind::List { item, .. } if is_object => {
                self.wrapping_at = Some(start);
                Form::Lone(&self.shape[*item])
            }
            Kind::List { item, .. } => Form::List(&self.shape[*item]),
            Kind::Tuple { items, .. } if is_object => {
                Form::Keyed(self.keyed_positions(items.len())?)
            }
            Kind::Tuple { .. } => Form::Tuple,
            _ => Form::List(&ANY),
        };
        if !is_object {
            self.scan.open()?;
        }
        Ok(Items {
            node,
            start,
            count: 0,
            form,
            done: false,
        })
    }

    /// The positions of a [`Form::Keyed`]. The cursor stays.
    #[cold]
    pub(super) fn keyed_positions(&mut self, len: usize) -> Result<Box<[usize]>, AlignError> {
        let start = self.scan.mark();
        let keys: Vec<_> = (0..len).map(|index| index.to_string()).collect();
        let positions = self
            .member_positions(&keys)?
            .map(|positions| positions.into_iter().chain([self.scan.pos]).collect());
        self.scan.rewind(start);
        positions.ok_or_else(|| {
            self.wanted(
                format_args!("an object with the keys {}", keys.join(", ")),
                start.pos,
            )
        })
    }

    /// Whether the object at the cursor can stand for a list of itself. An empty one could as well
    /// mean no items, and one with any keys could be a wrapper.
    pub(super) fn is_lone_item(&self, item: &Node) -> bool {
        let takes_object = !matches!(item.kind, Kind::Any | Kind::Map { .. } | Kind::List { .. })
            && !super::union::is_scalar(item);
        let is_empty = self.scan.rest()[1..].trim_start().starts_with('}');
        takes_object && !is_empty && self.wrapping_at != Some(self.scan.pos)
    }

    /// Steps into the list at the cursor if all it holds is one object.
    pub(super) fn enter_list_of_one(&mut self) -> Result<bool, AlignError> {
        let start = self.scan.mark();
        self.scan.open()?;
        let has_object = self.scan.next_entry(true, b']')? && self.scan.peek()? == b'{';
        let item = self.scan.mark();
        let is_alone = has_object
            && self
                .scan
                .skip_value()
                .and_then(|()| self.scan.next_entry(false, b']'))
                .map(|more| !more)?;
        self.scan.rewind(if is_alone { item } else { start });
        Ok(is_alone)
    }

    /// The node of the next item, which the cursor is then at.
    #[inline(always)]
    pub(super) fn next_item(
        &mut self,
        items: &mut Items<'a>,
    ) -> Result<Option<&'a Node>, AlignError> {
        let item = match items.form {
            _ if items.done => return Ok(None),
            Form::List(item) => self
                .scan
                .next_entry(items.count == 0, b']')?
                .then_some(item),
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
    fn next_unusual_item(&mut self, items: &Items<'a>) -> Result<Option<&'a Node>, AlignError> {
        let shape = self.shape;
        let declared = match &items.node.kind {
            Kind::Tuple {
                items: declared, ..
            } => declared.get(items.count).map(|id| &shape[*id]),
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
            _ => self
                .scan
                .next_entry(items.count == 0, b']')?
                .then_some(declared.unwrap_or(&ANY)),
        })
    }

    #[inline(never)]
    fn close_items(&mut self, items: &Items<'a>) -> Result<(), AlignError> {
        let (node, count) = (items.node, items.count);
        match (&node.kind, &items.form) {
            (
                Kind::Tuple {
                    items: declared,
                    required,
                    ..
                },
                _,
            ) if count < *required || count > declared.len() => {
                self.misfit_here(IssueKind::WrongType, || {
                    format!("expected {} items, got {count}", declared.len())
                })?;
            }
            (Kind::List { set, .. }, Form::List(item))
                if self.pass.checks
                    && count > 1
                    && (*set || node.rules.as_ref().is_some_and(|rules| rules.unique)) =>
            {
                self.find_repeated_items(items.start, item, *set)?;
            }
            _ => {}
        }
        self.check_count(node, count, items.start);
        Ok(())
    }

    #[inline]
    pub(super) fn check_count(&mut self, node: &Node, count: usize, at: usize) {
        if let Some(rules) = node.rules.as_deref().filter(|_| self.pass.checks) {
            rule::items(rules, count, |rule| self.broke(rule, at, Some(count)));
        }
    }
}
