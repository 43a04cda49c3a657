//! The bounds of a generic impl. They go on the parameters where they can, since bounds on field
//! types would be circular for a recursive type.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use serde_derive_internals::attr::Default;
use syn::{GenericParam, Generics, Ident, TypeParam, WherePredicate, parse_quote};

use crate::model::{Field, Type};

pub fn with_bounds(model: &Type) -> Generics {
    let mut generics = model.input.generics.clone();
    if generics.params.is_empty() {
        return generics;
    }
    let mut bounds = Vec::new();
    for param in model.input.generics.type_params() {
        bounds.extend(parameter_bounds(model, &param.ident));
    }
    for ty in wire_types(model)
        .into_iter()
        .filter(|ty| mentions(ty, &generics))
    {
        bounds.push(parse_quote!(#ty: __llm::DeserializeOwned));
    }
    for field in model.read_fields() {
        bounds.extend(field_bounds(field, &generics));
    }
    if matches!(model.serde.default(), Default::Default) {
        let ident = &model.input.ident;
        let (_, type_generics, _) = model.input.generics.split_for_impl();
        bounds.push(parse_quote!(#ident #type_generics: __llm::Default));
    }
    bounds.extend(stated_for_serde(model));
    generics.make_where_clause().predicates.extend(bounds);
    generics
}

/// Whether `serde_json::Value` is sure to do for every parameter of `generics`, which has the bounds
/// of [`with_bounds`]. It meets those that are put on a parameter here, and maybe no others.
pub fn are_met_by_value(generics: &Generics) -> bool {
    let is_plain = |param: &GenericParam| matches!(param, GenericParam::Type(param) if param.bounds.is_empty());
    let mut met = Vec::<WherePredicate>::new();
    for TypeParam { ident, .. } in generics.type_params() {
        met.push(parse_quote!(#ident: 'static));
        met.push(parse_quote!(#ident: __llm::Shaped));
        met.push(parse_quote!(#ident: __llm::DeserializeOwned));
        met.push(parse_quote!(#ident: __llm::Default));
    }
    let text_of = |predicate: &WherePredicate| predicate.to_token_stream().to_string();
    let met: Vec<_> = met.iter().map(text_of).collect();
    let clauses = generics.where_clause.iter();
    let mut predicates = clauses.flat_map(|clause| &clause.predicates);
    generics.params.iter().all(is_plain)
        && predicates.all(|predicate| met.contains(&text_of(predicate)))
}

/// The types that serde reads and then converts.
pub fn wire_types<'a>(model: &'a Type) -> Vec<&'a syn::Type> {
    let mut types = Vec::from_iter(model.wire());
    for field in model.read_fields() {
        types.extend(field.attrs.wire.as_ref());
    }
    for variant in model.variants() {
        types.extend(variant.attrs.wire.as_ref());
    }
    types
}

fn parameter_bounds(model: &Type, param: &Ident) -> Vec<WherePredicate> {
    let mut shaped = wire_types(model);
    let fields = model.read_fields().into_iter();
    shaped.extend(
        fields
            .filter(|field| field.is_shaped())
            .map(Field::wire_type),
    );

    let mut bounds = vec![parse_quote!(#param: 'static)];
    for ty in shaped {
        match usage(ty.to_token_stream(), param) {
            Usage::Direct => {
                bounds.push(parse_quote!(#param: __llm::Shaped));
                // serde asks for this too. A type inside may need it, to check what it flattens.
                if !may_be_unsized(&model.input.generics, param) {
                    bounds.push(parse_quote!(#param: __llm::DeserializeOwned));
                }
            }
            Usage::Projected => bounds.push(parse_quote!(#ty: __llm::Shaped)),
            Usage::None => {}
        }
    }
    bounds
}

fn may_be_unsized(generics: &Generics, param: &Ident) -> bool {
    let declared = generics.type_params().map(ToTokens::to_token_stream);
    let clauses = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    let mut statements = declared.chain(clauses.map(ToTokens::to_token_stream));
    statements.any(|statement| {
        statement.to_string().contains('?') && usage(statement, param) != Usage::None
    })
}

fn field_bounds(field: &Field, generics: &Generics) -> Vec<WherePredicate> {
    let mut bounds = Vec::new();
    let ty = field.wire_type();
    if mentions(ty, generics) && field.attrs.schemars.is_some() {
        bounds.push(parse_quote!(#ty: __llm::JsonSchema));
    }
    if mentions(ty, generics) && field.is_built_when_flattened() {
        bounds.push(parse_quote!(#ty: __llm::DeserializeOwned));
    }
    let ty = &field.original.ty;
    if mentions(ty, generics) && matches!(field.serde.default(), Default::Default) {
        bounds.push(parse_quote!(#ty: __llm::Default));
    }
    bounds
}

/// What `#[serde(bound)]` states, bar the parts about serde's own lifetime. A default may need it.
fn stated_for_serde(model: &Type) -> Vec<WherePredicate> {
    let mut lists = vec![model.serde.de_bound()];
    lists.extend(
        model
            .variants()
            .iter()
            .map(|variant| variant.serde.de_bound()),
    );
    lists.extend(
        model
            .all_fields()
            .into_iter()
            .map(|field| field.serde.de_bound()),
    );

    let mut bounds = Vec::new();
    for predicate in lists.into_iter().flatten().flatten() {
        let WherePredicate::Type(predicate) = predicate else {
            continue;
        };
        let (lifetimes, ty) = (&predicate.lifetimes, &predicate.bounded_ty);
        for bound in &predicate.bounds {
            let bound: WherePredicate = parse_quote!(#lifetimes #ty: #bound);
            if !bound.to_token_stream().to_string().contains("'de") {
                bounds.push(bound);
            }
        }
    }
    bounds
}

/// Whether the type depends on a type or const parameter.
pub fn mentions(ty: &impl ToTokens, generics: &Generics) -> bool {
    let text = ty.to_token_stream().to_string();
    let words: Vec<_> = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .collect();
    let types = generics.type_params().map(|param| &param.ident);
    let consts = generics.const_params().map(|param| &param.ident);
    types
        .chain(consts)
        .any(|param| words.iter().any(|word| param == word))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    None,
    Direct,
    /// As in `T::Item` or `<T as Trait>::Item`.
    Projected,
}

fn usage(tokens: TokenStream, param: &Ident) -> Usage {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_at = |index: usize, text: &str| {
        tokens
            .get(index)
            .is_some_and(|token| token.to_string() == text)
    };
    let mut strongest = Usage::None;
    for (index, token) in tokens.iter().enumerate() {
        let here = match token {
            TokenTree::Group(group) => usage(group.stream(), param),
            TokenTree::Ident(ident) if ident == param => {
                if is_at(index + 1, ":") || is_at(index + 1, "as") {
                    Usage::Projected
                } else if index >= 2 && is_at(index - 2, "PhantomData") {
                    Usage::None
                } else {
                    Usage::Direct
                }
            }
            _ => Usage::None,
        };
        strongest = strongest.max(here);
    }
    strongest
}
