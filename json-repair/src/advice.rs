//! The parts of messages that tell a Rust programmer what to call.

use std::fmt;

/// Declares the enum, its words and its list together, so that none of them can lack a variant.
macro_rules! advice {
    ($(#[$meta:meta])* pub enum Advice { $($(#[$doc:meta])* $name:ident = $words:literal,)* }) => {
        $(#[$meta])*
        pub enum Advice {
            $($(#[$doc])* $name,)*
        }

        impl Advice {
            const ALL: &[Self] = &[$(Self::$name),*];

            /// The words as a message has them. Advice that can be left out starts with its punctuation.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $words,)*
                }
            }
        }
    };
}

advice! {
    /// A part of an error's message that names something of this library's API.
    ///
    /// Messages are built from these, so a program whose users write no Rust can give them its own
    /// advice with [`reword`](Self::reword). The enum is exhaustive so that such a program stops
    /// compiling when there is a new piece of advice.
    ///
    /// ```
    /// use json_repair::{Advice, Reader};
    ///
    /// let error = Reader::new().max_bytes(2).fix("[1, 2]").unwrap_err();
    /// let message = Advice::reword(&error, |advice| match advice {
    ///     Advice::RaiseReplyLimit => "; your plan sets it",
    ///     other => other.as_str(),
    /// });
    /// assert!(message.ends_with("past the limit of 2; your plan sets it"));
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Advice {
        /// The text has no value, which need not be an error.
        AskForOption = "; ask for an `Option` to get `None` instead of this error",
        /// The text lacks a field that is required.
        MakeOptional = "make it an `Option`",
        /// The repairs ran out.
        DescribeField = "Try describing the field in a doc comment, `instructions`, a higher \
            `max_repairs` or a stronger model.",
        /// No call was left to ask whether the text has a value.
        RaiseRepairs = "Try a higher `max_repairs` or a stronger model.",
        /// The last reply was cut off.
        RaiseOutputLimit = "Try a higher `max_output_tokens`.",
        /// The text does not fit the model's context.
        UseChunks = "add `.in_chunks()`",
        /// The model lacks the mode that was set.
        UseAutoMode = "`Mode::Auto` finds a mode that it takes",
        /// The text itself breaks a rule.
        SeeValueAsRead = "`Error::as_read` has the value as read",
        /// Only a part of a long document failed.
        SeeWhatWasFound = "`Error::as_read` and `Error::good_items` have what was found",
        /// A date can be read in two orders.
        StateDateOrder = "state the order with `#[llm(day_first)]` or `#[llm(month_first)]` (in a schema, \
            under `x-llm`), with \"day first\" or \"month first\" in the field's \
            description, or with `Reader::date_order`",
        /// A rule needs the source text, and there is none.
        GiveSource = "give it with `Reader::read_with_source` or `Schema::read_with_source` in place \
            of `parse_reply`, or with `.source(text)` after `repair`",
        /// A reply is nested too deeply.
        RaiseDepthLimit = ", which `Reader::max_depth` raises",
        /// A reply is too long to read.
        RaiseReplyLimit = "; `Reader::max_bytes` raises it",
        /// A server's answer is too long to receive.
        RaiseBodyLimit = "; `Provider::max_body_bytes` raises it",
        /// A request timed out.
        RaiseTimeout = "`Provider::timeout` raises the limit",
        /// A cloud's region is missing or malformed.
        SetRegion = ", or call `Provider::region`",
        /// A cloud's project is missing or malformed.
        SetProject = ", or call `Provider::project`",
        /// A cloud needs a token.
        SetTokenSource = ", or call `Provider::token_source`",
        /// A budget in money needs the model's price.
        SetPrice = "give it with `Client::price`",
        /// A replay lacks a reply.
        RecordInCache = "record it with `cache`",
        /// A text of a batch failed for a passing reason.
        RetryFailed = "`retry_failed` takes this text up again",
        /// A model has no batch service.
        PassBatchService = ". A model that wraps another has to pass `batch_service` on",
        /// A batch was given a chain of models.
        DropFallback = "a fallback from `or`",
    }
}

impl Advice {
    /// The `message` of an error, an issue or a notice, with your own words for each piece of advice.
    pub fn reword<'a>(message: impl fmt::Display, words_for: impl Fn(Self) -> &'a str) -> String {
        let mut message = message.to_string();
        for &advice in Self::ALL {
            message = message.replace(advice.as_str(), words_for(advice));
        }
        message
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::Advice;

    #[test]
    fn each_piece_is_reworded_as_itself_and_as_no_other() {
        for &advice in Advice::ALL {
            let words_for = |found| if found == advice { "right" } else { "wrong" };
            assert_eq!(Advice::reword(advice, words_for), "right", "{advice:?}");
        }
    }
}
