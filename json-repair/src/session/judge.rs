//! What a reply amounts to.

use std::ops::Range;

use super::ask::Ask;
use super::context::{Context, ReadAs};
use super::draft::{Answer, Draft};
use super::faithful::{self, Breach, Comparison, Motive};
use super::parts::Answered;
use super::report::Attempt;
use super::{guidance, target};
use crate::check::{IssueKind, Layer, ParseError};
use crate::model::{Finish, ModeSupport, Strength};
use crate::read::{Conformity, Content, Tree};
use crate::shape::{NO_CHOICE, NoneAs, Path, Shape, shape_of};

pub(super) enum Judgement {
    /// It gave the value, which is at this place in its text or in the merged one.
    Accepted(Range<usize>),
    /// It says that the text has no value of the type.
    Nothing,
    /// It gave a well-formed value with issues, which takes the place of any earlier draft.
    Faulty(Draft, Range<usize>),
    /// It gave no well-formed value, or none of the parts that were asked for.
    Unusable,
    /// It lost, rewrote or invented data, so any draft stands.
    Unfaithful(Motive),
    /// The model says that the text lacks this value, which the type needs.
    Declined(Path),
}

/// Reads the reply of `attempt`, which was asked for with this `support`, and fills in the rest of it.
pub(super) fn judge(
    context: Context,
    support: ModeSupport,
    attempt: &mut Attempt,
    read: &mut ReadAs,
) -> Judgement {
    let (layer, kind, message) = match &attempt.finish {
        Finish::Complete => {
            return Judge {
                context,
                attempt,
                read,
            }
            .complete(support);
        }
        Finish::CutOff | Finish::ContextFull => (
            Layer::Truncated,
            IssueKind::CutOff,
            "the reply was cut off".to_owned(),
        ),
        Finish::Malformed(reason) => (
            Layer::Syntax,
            IssueKind::NoAnswer,
            format!("the server discarded the reply: {reason}"),
        ),
        Finish::Refused(_) | Finish::Filtered(_) | Finish::Failed(_) => return Judgement::Unusable,
    };
    attempt.error = Some(ParseError::whole(layer, message, kind));
    Judgement::Unusable
}

struct Judge<'j, 'r> {
    context: Context<'j>,
    attempt: &'j mut Attempt,
    read: &'j mut ReadAs<'r>,
}

impl Judge<'_, '_> {
    fn complete(mut self, support: ModeSupport) -> Judgement {
        let context = self.context;
        let whole = target::asked(context.shape, support);
        let (Ask::Parts, Some(question)) = (context.ask, context.question()) else {
            let judgement = self.whole(&whole);
            return self.without_words_for_none(judgement, &whole, support);
        };
        let asked = question.shape().lowered(support.dialect);
        let judgement = match question.answered_by(&self.attempt.reply, &asked, context.reader) {
            Answered::Merged(tree) => return self.merged(tree),
            Answered::Declined(path) => Judgement::Declined(path),
            Answered::Unusable => Judgement::Unusable,
            Answered::Otherwise => self.whole(&whole),
        };
        // What was never meant as the whole has no issues of its own, so the draft's stand.
        let is_unread = self
            .attempt
            .layer()
            .is_some_and(|layer| layer < Layer::Shape);
        if matches!(judgement, Judgement::Declined(_) | Judgement::Unusable) && !is_unread {
            self.attempt.error = context.draft.map(|draft| draft.error.clone());
        }
        judgement
    }

    /// A small model that is offered a word for "none of these choices" uses it for other fields too.
    fn without_words_for_none(
        mut self,
        judgement: Judgement,
        asked: &Shape,
        support: ModeSupport,
    ) -> Judgement {
        let Context {
            shape,
            reader,
            draft,
            ..
        } = self.context;
        let (Judgement::Accepted(span) | Judgement::Faulty(_, span)) = &judgement else {
            return judgement;
        };
        let reply = &self.attempt.reply;
        let may_have_one = support.strength == Strength::MayBeSmall
            && draft.is_none()
            && asked.writes_none_as(NoneAs::Choice)
            && reply.to_lowercase().contains(NO_CHOICE);
        let answer = may_have_one
            .then(|| Answer::new(reply, span.clone(), asked, shape, reader))
            .flatten();
        let Some(mut answer) = answer.filter(|answer| answer.conformity == Conformity::Full) else {
            return judgement;
        };
        if !guidance::read_word_for_none(&mut answer.tree, self.context.facts()) {
            return judgement;
        }
        self.merged(answer.tree)
    }

    /// Reads `text` as the caller's type, and gives where its answer is.
    fn assess(&mut self, shape: &Shape, text: Option<&str>) -> Option<Range<usize>> {
        let witness = self.context.source.map(|source| source as _);
        let assessment = (self.read)(
            self.context.reader,
            shape,
            text.unwrap_or(&self.attempt.reply),
            witness,
        );
        self.attempt.fixes = assessment.fixes;
        self.attempt.error = assessment.result.err();
        if text.is_none() {
            self.attempt.answer.clone_from(&assessment.answer);
        }
        assessment.answer
    }

    fn merged(&mut self, mut tree: Tree) -> Judgement {
        let Context { shape, reader, .. } = self.context;
        let json = tree.to_string();
        let span = self.assess(shape, Some(&json)).unwrap_or_default();
        self.attempt.merged = Some(json);
        tree.conform(shape, shape.root, reader);
        self.conclude(
            Answer {
                tree,
                conformity: Conformity::Full,
            },
            span,
        )
    }

    fn whole(&mut self, asked: &Shape) -> Judgement {
        let Context {
            shape,
            reader,
            draft,
            ask,
            ..
        } = self.context;
        let span = self.assess(asked, None);
        let Some(span) = span.or_else(|| self.lone_null()) else {
            return Judgement::Unusable;
        };
        let is_valid = self.attempt.error.is_none();
        if is_valid && draft.is_none() && ask.faulty().is_none() {
            return Judgement::Accepted(span);
        }
        let reply = &self.attempt.reply;
        match Answer::new(reply, span.clone(), asked, shape, reader) {
            Some(answer) if self.is_one_item_of_many(&answer.tree) => {
                self.refuse(vec![unmotivated(
                    "the repair gave one item in place of the list",
                )])
            }
            Some(answer) => self.conclude(answer, span),
            None if is_valid => self.refuse(vec![unmotivated(
                "the repair is not in the form of the earlier reply",
            )]),
            None => Judgement::Unusable,
        }
    }

    /// Where the reply has a `null` that is all its answer.
    fn lone_null(&self) -> Option<Range<usize>> {
        let read = self
            .context
            .reader
            .untyped(shape_of::<()>(), &self.attempt.reply);
        read.answer.filter(|_| read.result.is_ok())
    }

    /// Whether the reader made a list of a lone object, where the draft has several items.
    fn is_one_item_of_many(&self, new: &Tree) -> bool {
        let is_lone = matches!(&new.content, Content::List(items) if items.len() == 1 && items[0].span == new.span);
        is_lone
            && self
                .context
                .draft_tree()
                .is_some_and(|draft| draft.items().len() > 1)
    }

    fn conclude(&mut self, answer: Answer, span: Range<usize>) -> Judgement {
        let breaches = self.breaches(&answer.tree);
        if !breaches.is_empty() {
            return self.refuse(breaches);
        }
        match &self.attempt.error {
            Some(_) if answer.tree.is_null() => {
                self.attempt.error = None;
                Judgement::Nothing
            }
            Some(error) => Judgement::Faulty(Draft::new(answer, error.clone()), span),
            None => Judgement::Accepted(span),
        }
    }

    fn breaches(&self, new: &Tree) -> Vec<Breach> {
        let context = self.context;
        let mut is_blind = context.source.is_none() || matches!(context.ask, Ask::Mend(_));
        let mut breaches = Vec::new();
        if let Some(faulty) = context
            .ask
            .faulty()
            .filter(|faulty| faulty.error.layer() <= Layer::Syntax)
        {
            let issue = &faulty.error.issues()[0];
            breaches.extend(match issue.kind() {
                IssueKind::NoAnswer => faithful::compare_with_prose(&faulty.reply, new),
                _ => faithful::compare_with_broken(
                    context.facts(),
                    (&faulty.reply, issue),
                    &self.attempt.reply,
                    is_blind,
                ),
            });
            // What the new value has beyond the draft, it has from that reply.
            is_blind = false;
        }
        if let (Some(draft), Some(tree)) = (context.draft, context.draft_tree()) {
            let comparison = Comparison::new(context.facts(), tree, draft.error.issues(), new);
            breaches.extend(comparison.blind(is_blind).breaches());
        }
        breaches
    }

    /// The attempt's issues become those that still stand, followed by the breaches.
    fn refuse(&mut self, breaches: Vec<Breach>) -> Judgement {
        // A change that does not even pass the rule shows nothing about the source.
        let still_fails = |breach: &Breach| {
            let path = breach.issue.path().segments();
            self.attempt
                .issues()
                .iter()
                .any(|issue| path.starts_with(issue.path().segments()))
        };
        let is_pressed = breaches
            .iter()
            .any(|breach| breach.motive == Motive::ToPassRule && !still_fails(breach));
        let of_draft = self.context.draft.map(|draft| &draft.error);
        let standing = of_draft.or(self.context.ask.faulty().map(|faulty| &faulty.error));
        let mut issues = standing.map_or_else(Vec::new, |error| error.issues().to_vec());
        issues.extend(breaches.into_iter().map(|breach| breach.issue));
        let layer = standing.map_or(Layer::Semantic, ParseError::layer);
        self.attempt.error = Some(ParseError::new(
            layer,
            issues,
            standing.map_or(0, ParseError::unlisted),
        ));
        Judgement::Unfaithful(if is_pressed {
            Motive::ToPassRule
        } else {
            Motive::None
        })
    }
}

fn unmotivated(message: &str) -> Breach {
    Breach::new(&[], message.to_owned(), Motive::None)
}
