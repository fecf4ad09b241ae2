//! A way to give a wrapper just some of the methods of what it wraps.

/// Each method calls the one of its name on the wrapper's only field.
macro_rules! forward {
    ($receiver:ty: $($(#[$about:meta])* fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        $(#[$about])*
        #[inline]
        pub fn $name(self: $receiver $(, $arg: $type)*) $(-> $result)? {
            self.0.$name($($arg),*)
        }
    )*};
}
pub(crate) use forward;
