//! The library's messages name its methods. The command's name its options.

use std::fmt::Display;

use json_repair::Advice;

/// The error's message, with advice that can be followed from a shell.
pub fn for_the_shell(error: impl Display) -> String {
    Advice::reword(error, in_a_shell)
}

fn in_a_shell(advice: Advice) -> &'static str {
    match advice {
        Advice::MakeOptional => "let the schema allow null there",
        Advice::DescribeField => {
            "Try describing the field in the schema, --instructions, a higher --max-repairs \
            or a stronger model."
        }
        Advice::RaiseRepairs => "Try a higher --max-repairs or a stronger model.",
        Advice::RaiseOutputLimit => "Try a higher --max-output-tokens.",
        Advice::UseChunks => "add --chunks",
        Advice::UseAutoMode => "--mode auto finds a mode that it takes",
        Advice::SeeValueAsRead => "--report --as-read gives the value as read",
        Advice::SeeWhatWasFound => "--report --as-read gives what was found",
        Advice::StateDateOrder => {
            "state the order with \"x-llm\": {\"day_first\": true} or \"month_first\" in the \
            schema, or with \"day first\" or \"month first\" in the field's description"
        }
        Advice::GiveSource => "fix has none, so take that rule out of the schema",
        Advice::RaiseTimeout => "--timeout raises the limit",
        Advice::SetPrice => "give it with --price",
        Advice::RecordInCache => "record it with --cache and no --replay",
        Advice::RetryFailed => "--retry-failed takes this text up again",
        Advice::DropFallback => "a second --model",
        // The command has no option for these.
        Advice::AskForOption
        | Advice::RaiseDepthLimit
        | Advice::RaiseReplyLimit
        | Advice::RaiseBodyLimit
        | Advice::SetRegion
        | Advice::SetProject
        | Advice::SetTokenSource
        | Advice::PassBatchService => "",
    }
}
