//! Which names of units and currencies mean the same.

/// Each line has the names of one unit, in lower case and the singular. A name can be in several.
const UNITS: [&str; 38] = [
    "usd $ us$ dollar us_dollar buck",
    "cad $ c$ dollar canadian_dollar",
    "aud $ a$ dollar australian_dollar",
    "nzd $ nz$ dollar",
    "sgd $ s$ dollar",
    "hkd $ hk$ dollar",
    "mxn $ peso",
    "eur € euro",
    "gbp £ pound sterling pound_sterling quid",
    "jpy ¥ yen 円",
    "cny ¥ yuan rmb renminbi 元",
    "chf franc fr swiss_franc",
    "inr ₹ rupee rs",
    "myr rm ringgit",
    "brl r$ real reais",
    "mm millimetre millimeter",
    "cm centimetre centimeter",
    "m metre meter",
    "km kilometre kilometer",
    "in inch",
    "ft foot feet",
    "mi mile",
    "mg milligram",
    "g gram gramme",
    "kg kilo kilogram kilogramme",
    "lb pound",
    "oz ounce",
    "ml millilitre milliliter",
    "l litre liter",
    "tsp teaspoon",
    "tbsp tablespoon",
    "s sec second",
    "min minute",
    "h hr hour",
    "d day daily",
    "mo month monthly",
    "y yr year yearly annual",
    "% percent pct",
];

/// `name` in lower case, with each form that it could be the plural of.
fn singulars(name: &str) -> Vec<String> {
    let name = name
        .trim()
        .trim_end_matches('.')
        .to_lowercase()
        .replace(' ', "_");
    let mut forms = vec![name.clone()];
    for ending in ["s", "es"] {
        // One letter and an `s` is another unit: `ms` is not the plural of `m`.
        let singular = name
            .strip_suffix(ending)
            .filter(|singular| singular.len() > 1);
        forms.extend(singular.map(str::to_owned));
    }
    forms
}

fn names(unit: &str, forms: &[String]) -> bool {
    unit.split(' ')
        .any(|name| forms.iter().any(|form| form == name))
}

/// The other names of the unit whose usual name is `name`, such as "$" and "dollar" for "USD".
pub(crate) fn names_of(name: &str) -> impl Iterator<Item = &'static str> {
    let is_usual = |unit: &&str| {
        unit.split(' ')
            .next()
            .is_some_and(|usual| usual.eq_ignore_ascii_case(name))
    };
    UNITS
        .into_iter()
        .find(is_usual)
        .into_iter()
        .flat_map(|unit| unit.split(' '))
}

pub(crate) fn is_known(name: &str) -> bool {
    let forms = singulars(name);
    UNITS.iter().any(|unit| names(unit, &forms))
}

/// Whether the two can be names of one unit, as "dollars" and "USD" can, but "cm" and "m" cannot.
pub(crate) fn are_same(one: &str, other: &str) -> bool {
    let (one, other) = (singulars(one), singulars(other));
    let names_both = |unit: &&str| names(unit, &one) && names(unit, &other);
    one.iter().any(|form| other.contains(form)) || UNITS.iter().any(names_both)
}
