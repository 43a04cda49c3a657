//! Emits the impl. The output is data and one-line calls; the logic is in the runtime crate.

mod blueprint;
mod bounds;
mod partial;
mod rules;
mod validate;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::DeriveInput;
use syn::spanned::Spanned;

use crate::model::{Data, Type};

pub fn implementation(model: &Type) -> TokenStream {
    let ident = &model.input.ident;
    let generics = bounds::with_bounds(model);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let runtime = model
        .attrs
        .crate_path
        .as_ref()
        .map_or_else(runtime_crate, |path| quote!(#path));
    let (type_checks, generic_type_checks) = rules::type_checks(model);
    let blueprint = blueprint::declared(model);
    let (mirror, partial) = partial::view(model, &generics);
    let validate = validate::method(model);
    let measure = measure(model);
    quote! {
        #[allow(deprecated)]
        const _: () = {
            use #runtime::__private as __llm;
            #type_checks
            #mirror
            #[automatically_derived]
            impl #impl_generics __llm::Shaped for #ident #type_generics #where_clause {
                const BLUEPRINT: __llm::Blueprint = { #generic_type_checks #blueprint };
                #partial
                #validate
                #measure
            }
        };
    }
}

/// The errors, and an impl so that they cause no others.
pub fn stub(input: &DeriveInput, errors: Option<syn::Error>) -> TokenStream {
    let errors = errors.map(syn::Error::into_compile_error);
    let (ident, runtime) = (&input.ident, runtime_crate());
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let own_bounds = where_clause.map(|clause| &clause.predicates);
    quote! {
        #errors
        const _: () = {
            use #runtime::__private as __llm;
            impl #impl_generics __llm::Shaped for #ident #type_generics where Self: 'static, #own_bounds {
                const BLUEPRINT: __llm::Blueprint = __llm::Blueprint::Any;
                type Partial = ();
                fn partial(_: &__llm::Value) -> __llm::Option<()> { __llm::Option::None }
            }
        };
    }
}

/// The runtime crate under the name that the user's manifest gives it.
fn runtime_crate() -> TokenStream {
    let name = format_ident!("{}", crate::manifest::runtime_name());
    quote!(::#name)
}

/// A newtype takes rules as what it wraps does; a plain enum can name a map's key.
fn measure(model: &Type) -> Option<TokenStream> {
    let inner = model
        .inner_field()
        .filter(|field| model.wire().is_none() && field.attrs.schemars.is_none());
    let classes = model
        .wire()
        .or(inner.map(|field| field.wire_type()))
        .map(|ty| {
            quote! {
                const CLASS: __llm::Class = <#ty as __llm::Shaped>::CLASS;
                const ITEM_CLASS: __llm::Class = <#ty as __llm::Shaped>::ITEM_CLASS;
                const INNER_ITEM_CLASS: __llm::Class = <#ty as __llm::Shaped>::INNER_ITEM_CLASS;
            }
        });
    let body = match (&model.data, inner) {
        (_, Some(field)) if field.is_shaped() => {
            let member = &field.member;
            quote!(__llm::Shaped::measure(&self.#member))
        }
        (Data::Enum(variants), _) if partial::is_plain_enum(model) => {
            let idents = variants.iter().map(|variant| &variant.original.ident);
            let names = variants.iter().map(|variant| variant.names()[0]);
            quote!(__llm::Measure::Text(match self { #(Self::#idents => #names,)* }))
        }
        _ => return classes,
    };
    Some(quote!(#classes fn measure(&self) -> __llm::Measure<'_> { #body }))
}

/// Errors point at `syntax`, while names still resolve as the rest of the output's do.
fn at(syntax: &impl Spanned) -> Span {
    Span::call_site().located_at(syntax.span())
}
