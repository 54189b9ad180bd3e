//! Typed indices, so that a group's index cannot be used where a variant's is expected.

macro_rules! define_index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index.try_into().expect("a translation unit has fewer than 2^32 functions"))
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self::new(index)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.index()
            }
        }
    };
}

define_index! {
    /// The index of a group in its translation unit.
    GroupId
}

define_index! {
    /// The index of a variant among all variants of its translation unit, in group order.
    VariantId
}
