//! The view of the type that a stream gives: a struct's twin in which every field is optional.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use serde_derive_internals::ast::Style;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Generics, Ident, Index, Member};

use super::bounds;
use super::span::{across, item_of, require_shaped};
use crate::model::{Body, Data, Field, Type};

pub struct View {
    /// The twin's definition and impls, if there is a twin.
    pub twin: TokenStream,
    /// The items of the `Shaped` impl.
    pub items: TokenStream,
}

/// The type of a view, and the bodies of the functions that read, clone and show it.
struct Items {
    ty: TokenStream,
    read: TokenStream,
    clone: TokenStream,
    debug: TokenStream,
}

impl Items {
    /// For a view that is `Clone` and `Debug` itself.
    fn by_traits(ty: TokenStream, read: TokenStream) -> Self {
        Self {
            ty,
            read,
            clone: quote!(__llm::Clone::clone(__partial)),
            debug: quote!(__llm::fmt::Debug::fmt(__partial, __f)),
        }
    }

    fn beside(self, twin: TokenStream) -> View {
        let Self {
            ty,
            read,
            clone,
            debug,
        } = self;
        let items = quote! {
            type Partial = #ty;
            #[inline]
            fn partial(__json: &__llm::Value) -> __llm::Option<Self::Partial> { #read }
            #[inline]
            fn llm_clone(__partial: &Self::Partial) -> Self::Partial { #clone }
            #[inline]
            fn llm_debug(__partial: &Self::Partial, __f: &mut __llm::fmt::Formatter<'_>) -> __llm::fmt::Result { #debug }
        };
        View { twin, items }
    }
}

pub fn view(model: &Type, generics: &Generics) -> View {
    match &model.data {
        Data::Struct(body) if !model.read_fields().is_empty() => twin(model, body, generics),
        Data::Enum(_) if model.is_plain_enum() && generics.params.is_empty() => as_itself(model),
        _ => as_json(),
    }
}

pub fn as_json() -> View {
    let read = quote!(<__llm::Value as __llm::Shaped>::partial(__json));
    Items::by_traits(quote!(__llm::Value), read).beside(TokenStream::new())
}

/// A plain enum, which need be neither `Clone` nor `Debug`.
fn as_itself(model: &Type) -> View {
    let variants = model.variants();
    let idents: Vec<_> = variants
        .iter()
        .map(|variant| &variant.original.ident)
        .collect();
    let wire_names = variants.iter().map(|variant| variant.wire_name());
    let rust_names = idents.iter().map(|ident| ident.unraw().to_string());
    let items = Items {
        ty: quote!(Self),
        read: quote! {
            match __json.as_str()? {
                #(#wire_names => __llm::Option::Some(Self::#idents),)*
                _ => __llm::Option::None,
            }
        },
        clone: quote!(match __partial { #(Self::#idents => Self::#idents,)* }),
        debug: quote!(__f.write_str(match __partial { #(Self::#idents => #rust_names,)* })),
    };
    items.beside(TokenStream::new())
}

/// One field of the twin.
struct TwinField<'a> {
    original: &'a Field<'a>,
    /// Skipped fields are not in the twin, so a position may differ from the original's. It
    /// points at the field's type, like every other use of the type.
    member: Member,
    /// The type whose partial it holds.
    ty: TokenStream,
}

impl<'a> TwinField<'a> {
    fn new(position: usize, original: &'a Field<'a>) -> Self {
        let ty = match original.attrs.schemars {
            Some(_) => quote!(__llm::Value),
            None => original.wire_type().to_token_stream(),
        };
        let member = match &original.member {
            Member::Named(name) => {
                let mut name = name.clone();
                name.set_span(name.span().located_at(ty.span()));
                Member::Named(name)
            }
            Member::Unnamed(_) => Member::Unnamed(Index {
                span: ty.span(),
                ..position.into()
            }),
        };
        Self {
            original,
            member,
            ty,
        }
    }

    fn definition(&self) -> TokenStream {
        let syn::Field {
            vis,
            ident,
            colon_token,
            ..
        } = self.original.original;
        let ty = &self.ty;
        let gated = quote_spanned!(ty.span()=> <[(); __KNOWN] as __llm::Gate<#ty>>::Passed);
        let partial = item_of(&across(ty, gated), "Partial");
        let ty = across(
            &self.ty,
            quote_spanned!(self.ty.span()=> __llm::Option<#partial>),
        );
        quote!(#vis #ident #colon_token #ty)
    }

    fn read(&self, model: &Type) -> TokenStream {
        let ty = &self.ty;
        let partial = item_of(ty, "partial");
        let json = quote!(__json);
        if model.is_newtype() || self.original.serde.flatten() {
            return across(ty, quote_spanned!(ty.span()=> #partial(#json)));
        }
        let key = match &self.member {
            Member::Named(_) => self.original.wire_name().to_token_stream(),
            Member::Unnamed(position) => (position.index as usize).to_token_stream(),
        };
        across(
            ty,
            quote_spanned!(ty.span()=> __llm::partial_at(#json, #key, #partial)),
        )
    }

    fn pattern(&self) -> TokenStream {
        let Self { member, ty, .. } = self;
        let value = binding(member, ty);
        across(ty, quote!(#member: #value))
    }

    fn clone(&self) -> TokenStream {
        let Self { member, ty, .. } = self;
        let clone = item_of(ty, "llm_clone");
        let value = binding(member, ty);
        across(ty, quote_spanned!(ty.span()=> #value.as_ref().map(#clone)))
    }

    fn debug(&self) -> TokenStream {
        let Self { member, ty, .. } = self;
        let debug = item_of(ty, "llm_debug");
        let value = binding(member, ty);
        let shown = across(
            ty,
            quote_spanned!(ty.span()=> &__llm::shown_field(#value, #debug)),
        );
        match member {
            Member::Named(name) => {
                let name = name.unraw().to_string();
                quote!(.field(#name, #shown))
            }
            Member::Unnamed(_) => quote!(.field(#shown)),
        }
    }
}

/// The variable that holds a field of the twin, with the span of the field's type.
fn binding(member: &Member, ty: &TokenStream) -> Ident {
    match member {
        Member::Named(name) => format_ident!("__field_{}", name, span = ty.span()),
        Member::Unnamed(index) => format_ident!("__field_{}", index, span = ty.span()),
    }
}

fn twin(model: &Type, body: &Body, generics: &Generics) -> View {
    let numbered = model.read_fields().into_iter().enumerate();
    let fields: Vec<_> = numbered
        .map(|(position, field)| TwinField::new(position, field))
        .collect();
    let is_named = matches!(body.style, Style::Struct);
    let ident = &model.input.ident;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let mut definitions: Vec<_> = fields.iter().map(TwinField::definition).collect();
    let mut marker = TokenStream::new();
    // A parameter that only a skipped field mentions must still be used.
    if !generics.params.is_empty() {
        let ty = quote!(__llm::PhantomData<fn() -> #ident #type_generics>);
        let member = if is_named {
            definitions.push(quote!(__of: #ty));
            Member::Named(format_ident!("__of"))
        } else {
            definitions.push(ty);
            fields.len().into()
        };
        marker = quote!(#member: __llm::PhantomData);
    }
    let (definition, debug_builder) = if is_named {
        (
            quote!(#where_clause { #(#definitions),* }),
            quote!(debug_struct),
        )
    } else {
        (
            quote!((#(#definitions),*) #where_clause;),
            quote!(debug_tuple),
        )
    };

    let vis = &model.input.vis;
    let name = ident.unraw().to_string();
    let members: Vec<_> = fields.iter().map(|field| &field.member).collect();
    let patterns = fields.iter().map(TwinField::pattern);
    let pattern = quote!({ #(#patterns,)* .. });
    let types = fields.iter().map(|field| &field.ty);
    let required: TokenStream = types.map(require_shaped).collect();
    let unpack = quote!(#required let Self #pattern = self;);
    let clones = fields.iter().map(TwinField::clone);
    let debugs = fields.iter().map(TwinField::debug);
    let gate = gate(&fields, generics);
    let twin = quote! {
        #gate

        #[doc(hidden)]
        #[allow(dead_code, non_snake_case, private_interfaces, clippy::all, clippy::pedantic)]
        #vis struct __Partial #impl_generics #definition

        #[automatically_derived]
        #[allow(non_snake_case, clippy::all, clippy::pedantic)]
        impl #impl_generics __llm::Clone for __Partial #type_generics #where_clause {
            #[inline]
            fn clone(&self) -> Self {
                #unpack
                Self { #(#members: #clones,)* #marker }
            }
        }

        #[automatically_derived]
        #[allow(non_snake_case, clippy::all, clippy::pedantic)]
        impl #impl_generics __llm::fmt::Debug for __Partial #type_generics #where_clause {
            #[inline]
            fn fmt(&self, __f: &mut __llm::fmt::Formatter<'_>) -> __llm::fmt::Result {
                #unpack
                __f.#debug_builder(#name) #(#debugs)* .finish()
            }
        }
    };
    let reads = fields.iter().map(|field| field.read(model));
    let turbofish = type_generics.as_turbofish();
    let read = quote!(#required __llm::Option::Some(__Partial #turbofish { #(#members: #reads,)* #marker }));
    let mut items = Items::by_traits(quote!(__Partial #type_generics), read);
    // A field whose type lacks the trait then fails at its own span, and not again at the derive.
    let clone = &items.clone;
    items.clone = quote!(#required let __Partial #turbofish #pattern = __partial; #clone);
    items.beside(twin)
}

/// The length for the runtime's `Gate`, which cannot be worked out if a field's type is unknown.
fn gate(fields: &[TwinField], generics: &Generics) -> TokenStream {
    // An array's length cannot depend on a parameter, so `Value` stands in for each, if it may.
    let no_generics = Generics::default();
    let can_stand_in = bounds::are_met_by_value(generics);
    let own_generics = if can_stand_in { generics } else { &no_generics };
    let (impl_generics, _, where_clause) = own_generics.split_for_impl();
    let stand_ins = own_generics.params.iter().map(|_| quote!(__llm::Value));

    let types = fields.iter().map(|field| &field.ty);
    let named = types.filter(|ty| can_stand_in || !bounds::mentions(ty, generics));
    let required = named.map(require_shaped);
    quote! {
        const __KNOWN: usize = {
            const fn __use_fields #impl_generics() -> usize #where_clause {
                #(#required)*
                0
            }
            __use_fields::<#(#stand_ins),*>()
        };
    }
}
