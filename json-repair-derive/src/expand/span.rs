//! Points the compiler's errors at the user's code.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;

/// Errors point at `syntax`, while names still resolve as the rest of the output's do.
pub fn at(syntax: &impl Spanned) -> Span {
    Span::call_site().located_at(syntax.span())
}

/// `<ty as Shaped>`.
pub fn as_shaped(ty: &impl ToTokens) -> TokenStream {
    quote_spanned!(at(ty)=> <#ty as __llm::Shaped>)
}

/// `<ty as Shaped>::Partial`, spanning just what `ty` does. The compiler then gives the same error
/// here as at every other use of a type that lacks the trait, and shows it once.
pub fn partial_of(ty: &impl ToTokens) -> TokenStream {
    let tokens = ty.to_token_stream();
    let first = ty.span();
    let last = tokens
        .clone()
        .into_iter()
        .last()
        .map_or(first, |token| token.span());
    let start = quote_spanned!(first=> <#tokens as __llm::Shaped>);
    quote_spanned!(last=> #start::Partial)
}
