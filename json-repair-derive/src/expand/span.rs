//! Points the compiler's errors at the user's code.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

/// Errors point at `syntax`, while names still resolve as the rest of the output's do.
pub fn at(syntax: &impl Spanned) -> Span {
    Span::call_site().located_at(syntax.span())
}

/// Stretches `code`, which has `ty.span()`, to the end of `ty`. That span is only the first token's,
/// so an error in the code would differ from one in the type, and both would be shown.
pub fn across(ty: &impl ToTokens, code: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = code.into_iter().collect();
    let end = ty.to_token_stream().into_iter().last();
    if let (Some(last), Some(end)) = (tokens.last_mut(), end) {
        last.set_span(last.span().located_at(end.span()));
    }
    tokens.into_iter().collect()
}

/// `<ty as Shaped>`. With the type's own span, a type that lacks the trait gives the same error at
/// every use, which the compiler shows once.
pub fn as_shaped(ty: &impl ToTokens) -> TokenStream {
    quote_spanned!(ty.span()=> <#ty as __llm::Shaped>)
}

/// `<ty as Shaped>::name`, with the span of all of the type.
pub fn item_of(ty: &impl ToTokens, name: &str) -> TokenStream {
    let shaped = as_shaped(ty);
    let name = Ident::new(name, ty.span());
    across(ty, quote_spanned!(ty.span()=> #shaped::#name))
}

/// A statement that does nothing but need `ty` to have the trait. Within one body, the compiler
/// shows only the first error about a type, so this goes ahead of uses that would word it otherwise.
pub fn require_shaped(ty: &impl ToTokens) -> TokenStream {
    let shaped = as_shaped(ty);
    quote!(let _ = #shaped::llm_measure;)
}
