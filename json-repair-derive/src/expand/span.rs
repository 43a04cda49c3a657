//! Points the compiler's errors at the user's code.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;

/// Errors point at `syntax`, while names still resolve as the rest of the output's do.
pub fn at(syntax: &impl Spanned) -> Span {
    Span::call_site().located_at(syntax.span())
}

/// `<ty as Shaped>`. With the type's own span, a type that lacks the trait gives the same error at
/// every use, which the compiler shows once.
pub fn as_shaped(ty: &impl ToTokens) -> TokenStream {
    quote_spanned!(ty.span()=> <#ty as __llm::Shaped>)
}
