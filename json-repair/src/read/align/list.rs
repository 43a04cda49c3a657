//! Lists and tuples.

use serde::de::Error as _;

use super::{ANY, AlignError, Aligner, inside_any};
use crate::check::{IssueKind, rule};
use crate::read::scan::Members;
use crate::shape::{Kind, Node, Segment};

/// A place among the items of a list or tuple.
pub(super) struct Items<'a> {
    node: &'a Node,
    start: usize,
    count: usize,
    form: Form<'a>,
    pub done: bool,
}

enum Form<'a> {
    /// A list whose items are this node.
    List(&'a Node),
    Tuple,
    /// An object that stands for a list of itself.
    Lone(&'a Node),
    /// A tuple written as an object: where each item starts, and then where the object ends.
    Keyed(Box<[usize]>),
}

/// Whether the end of such a list leaves anything to check.
#[inline]
fn needs_closing(node: &Node) -> bool {
    node.rules.is_some() || !matches!(node.kind, Kind::List { set: false, .. } | Kind::Any)
}

impl<'a> Aligner<'a> {
    /// Steps into the list at the cursor, or the object that stands for one.
    #[cfg_attr(not(debug_assertions), inline(always))]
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
            _ => Form::List(inside_any(node)),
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

    /// The positions of a [`Form::Keyed`]. The cursor stays where it is.
    #[cold]
    pub(super) fn keyed_positions(&mut self, len: usize) -> Result<Box<[usize]>, AlignError> {
        let start = self.scan.mark();
        let keys: Vec<_> = (0..len).map(|index| index.to_string()).collect();
        let positions = self.member_positions(&keys)?;
        let end = self.scan.pos;
        self.scan.rewind(start);
        let Some(mut positions) = positions else {
            let object = format_args!("an object with the keys {}", keys.join(", "));
            return Err(self.wrong_type(object, start.pos));
        };
        positions.push(end);
        Ok(positions.into())
    }

    /// Whether the object at the cursor can stand for a list of itself. An empty one could as well
    /// mean no items, and where an item can have any keys, the object could be a wrapper.
    pub(super) fn is_lone_item(&self, item: &Node) -> bool {
        let has_known_keys = matches!(
            item.kind,
            Kind::Object(_)
                | Kind::Tuple { .. }
                | Kind::Tagged { .. }
                | Kind::External { .. }
                | Kind::Untagged(_)
                | Kind::Option(..)
                | Kind::Encoded(_)
        );
        let is_empty = self.scan.rest()[1..].trim_start().starts_with('}');
        has_known_keys && !is_empty && self.wrapping_at != Some(self.scan.pos)
    }

    /// Steps into the list at the cursor if all that it holds is one value of `node`'s sort.
    pub(super) fn enter_list_of_one(&mut self, node: &Node) -> Result<bool, AlignError> {
        let start = self.scan.mark();
        if let Some(mut items) = Members::open(&mut self.scan)?
            && items.next(&mut self.scan)?.is_some()
            && self.can_be_only_item(node)?
        {
            let item = self.scan.mark();
            if items.next(&mut self.scan)?.is_none() {
                self.scan.rewind(item);
                return Ok(true);
            }
        }
        self.scan.rewind(start);
        Ok(false)
    }

    /// Whether the item at the cursor may stand for its list. Text has to be in quotes, since a
    /// `[1]` or a `[name]` could as well be the text itself.
    fn can_be_only_item(&mut self, node: &Node) -> Result<bool, AlignError> {
        let byte = self.scan.peek()?;
        let is_string = self.scan.at_string();
        Ok(match node.kind {
            Kind::Object(_) | Kind::Tagged { .. } | Kind::Map { .. } => byte == b'{',
            Kind::External { .. } => byte == b'{' || is_string,
            Kind::Text(_) | Kind::Choice { .. } => is_string,
            Kind::Integer { .. } | Kind::Float { .. } | Kind::Decimal { .. } => {
                is_string || matches!(byte, b'-' | b'0'..=b'9')
            }
            Kind::Bool => is_string || matches!(byte, b't' | b'f' | b'T' | b'F'),
            _ => false,
        })
    }

    /// Steps out of a list of one whose item has been read.
    #[inline(never)]
    pub(super) fn leave_list_of_one(&mut self) -> Result<(), AlignError> {
        self.scan.next_entry(false, b']')?;
        Ok(())
    }

    /// The node of the next item, which the cursor is then at.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn next_item(
        &mut self,
        items: &mut Items<'a>,
    ) -> Result<Option<&'a Node>, AlignError> {
        if items.done {
            return Ok(None);
        }
        let item = match items.form {
            Form::List(item) => {
                let has_more = self.scan.next_entry(items.count == 0, b']')?;
                has_more.then_some(item)
            }
            _ => self.next_unusual_item(items)?,
        };
        if item.is_some() {
            self.enter(|_| Segment::Index(items.count));
            items.count += 1;
        } else {
            items.done = true;
            if needs_closing(items.node) {
                self.close_items(items)?;
            }
        }
        Ok(item)
    }

    #[inline(never)]
    fn next_unusual_item(&mut self, items: &Items<'a>) -> Result<Option<&'a Node>, AlignError> {
        let shape = self.shape;
        let declared = match &items.node.kind {
            Kind::Tuple { items: ids, .. } => ids.get(items.count).map(|id| &shape[*id]),
            _ => None,
        };
        match &items.form {
            Form::Lone(item) if items.count == 0 => Ok(Some(item)),
            Form::Lone(_) => {
                self.wrapping_at = None;
                Ok(None)
            }
            Form::Keyed(positions) => {
                self.scan.pos = positions[items.count];
                Ok(declared)
            }
            Form::Tuple | Form::List(_) => {
                let has_more = self.scan.next_entry(items.count == 0, b']')?;
                Ok(has_more.then_some(declared.unwrap_or(&ANY)))
            }
        }
    }

    /// Reads the closing bracket, for a visitor that stopped before it.
    #[inline(never)]
    pub(super) fn finish_items(&mut self, items: &mut Items<'a>) -> Result<(), AlignError> {
        match self.next_item(items)? {
            Some(_) => Err(AlignError::custom(
                "expected the list to end before this item",
            )),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn close_items(&mut self, items: &Items<'a>) -> Result<(), AlignError> {
        let count = items.count;
        if let Kind::Tuple {
            items: declared,
            required,
            ..
        } = &items.node.kind
            && !(*required..=declared.len()).contains(&count)
        {
            self.misfit_here(IssueKind::WrongType, || {
                format!("expected {} items, got {count}", declared.len())
            })?;
        }
        if let Form::List(item) = items.form
            && count > 1
        {
            self.check_repeated_items(items.node, item, items.start)?;
        }
        if let Kind::List { item, set: true } = items.node.kind {
            self.count_given(&self.shape[item], count);
        }
        self.check_count(items.node, count, items.start);
        Ok(())
    }

    /// Checks the rules on the size of the list or map at `at`.
    #[inline]
    pub(super) fn check_count(&mut self, node: &Node, count: usize, at: usize) {
        if let Some(rules) = &node.rules
            && self.pass.checks()
        {
            rule::items(rules, count, |rule| self.broke(rule, at, Some(count)));
        }
    }
}
