//! Keeps the compiler from reporting a field's unknown type a second time.
//!
//! To prove that a twin is `Send`, the compiler looks into its fields, and so meets the unknown
//! type again. The twin therefore names each field's type through an array whose length, 0, is
//! worked out by code that uses those types. If that code has an error, the array has no length,
//! and the compiler says no more about the twin's fields.

/// Gives `T` back.
pub trait Gate<T: ?Sized> {
    /// It is `T`.
    type Passed: ?Sized;
}

impl<T: ?Sized> Gate<T> for [(); 0] {
    type Passed = T;
}
