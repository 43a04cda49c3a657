//! The built-in rules, with the source in view. Each check calls `broken` once for every rule that
//! the value breaks.

use super::witness::{Claim, Testimony, Witness};
use crate::shape::Rules;
pub(crate) use crate::shape::broken::{Broken, one_of};

pub(crate) fn text<'a>(
    rules: &'a Rules,
    text: &str,
    source: Option<&dyn Witness>,
    mut broken: impl FnMut(Broken<'a>),
) {
    rules.check_text(text, &mut broken);
    if rules.verbatim && !rules.is_formatted {
        in_source(rules, Claim::Words(text), source, broken);
    } else if rules.verbatim || rules.grounded {
        in_source(rules, Claim::Formatted(text), source, broken);
    }
}

/// `text` is the number as written, which settles what `rounded` cannot.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn number<'a>(
    rules: &'a Rules,
    rounded: f64,
    text: &str,
    source: Option<&dyn Witness>,
    mut broken: impl FnMut(Broken<'a>),
) {
    rules.check_number(rounded, text, &mut broken);
    if rules.verbatim || rules.grounded {
        in_source(rules, Claim::Number(text), source, broken);
    }
}

#[inline]
pub(crate) fn items<'a>(rules: &'a Rules, count: usize, mut broken: impl FnMut(Broken<'a>)) {
    rules.check_count(count, &mut broken);
}

#[cold]
fn in_source<'a>(
    rules: &Rules,
    claim: Claim,
    source: Option<&dyn Witness>,
    mut broken: impl FnMut(Broken<'a>),
) {
    let Some(source) = source else {
        return broken(Broken::NoSource);
    };
    match source.says(claim) {
        Testimony::Said => {}
        Testimony::NotSaid if rules.verbatim => broken(Broken::NotInSource),
        Testimony::NotSaid => broken(Broken::NoEvidence),
        Testimony::MayBeInAttachment => broken(Broken::SourceIsAttached),
    }
}
