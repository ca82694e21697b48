//! The lists that trees are stored in.

/// Defines the type of an index into a `Vec<$item>`, with which that vector can be indexed.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident of $item:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub u32);

        impl $name {
            /// Adds `item` to `list`, and gives its index.
            pub fn push(list: &mut Vec<$item>, item: $item) -> Self {
                list.push(item);
                Self(list.len() as u32 - 1)
            }
        }

        impl std::ops::Index<$name> for Vec<$item> {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self.as_slice()[id.0 as usize]
            }
        }

        impl std::ops::IndexMut<$name> for Vec<$item> {
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self.as_mut_slice()[id.0 as usize]
            }
        }
    };
}

pub(crate) use id;
